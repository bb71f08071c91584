package columnar

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestNormalize(t *testing.T) {
	for key, want := range map[string]string{
		"userId": "user_id", "HTTPResponseCode": "http_response_code", "userIDs": "user_i_ds", "tvlUSD": "tvl_usd",
		"First Name": "first_name", "content-type": "content_type", "+1": "x1", "-1": "_1", "@odata.nextLink": "aodata_next_link",
		"24hVolume": "_24h_volume", "price ($)": "pricex", "__typename": "typename", "a__b": "a__b", "a___b": "a___b", " a|b* ": "albx",
		"": "_empty", "  ": "_empty", "_": "x", "__": "xx", "_id": "_id", "a_": "ax", "a - b": "a_b",
		"café": "café", "名前": "名前", "имяКлиента": "имя_клиента", "नाम": "नाम", "🙂": "x",
	} {
		if got := Normalize(key); got != want {
			t.Errorf("Normalize(%q) = %q, want %q", key, got, want)
		}
	}
}

func TestLongNamesAreTaggedAsInDlt(t *testing.T) {
	got := JoinNames("type", "past_damage_relations", "damage_relations", "double_damage_from")
	if want := "type__past_damage_relations__tcchgaelations__double_damage_from"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for length := 30; length < 40; length++ {
		if name := Normalize("k" + strings.Repeat("é色", length)); len(name) > maxName || !utf8.ValidString(name) {
			t.Errorf("%q is not a name that Postgres keeps whole", name)
		}
	}
}

func TestFreeNameDependsOnIdentityNotOnTurn(t *testing.T) {
	taken := map[string]bool{"id": true}
	isTaken := func(name string) bool { return taken[name] }
	first := FreeName("id", "$.ID", isTaken)
	taken[FreeName("id", "$.Id", isTaken)] = true
	if again := FreeName("id", "$.ID", isTaken); again != first || first == "id" {
		t.Errorf("got %q, then %q", first, again)
	}
	taken[first] = true
	if last := FreeName("id", "$.ID", isTaken); taken[last] {
		t.Errorf("%q is taken", last)
	}
}
