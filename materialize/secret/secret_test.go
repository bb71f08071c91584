package secret

import (
	"bytes"
	"encoding/base64"
	"errors"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	t.Setenv("OUTER", "${INNER}")
	t.Setenv("EMPTY", "")
	got, values, err := Expand("${OUTER} ${ENV:OUTER}${EMPTY} $OUTER ${not a name}")
	if want := "${INNER} ${INNER} $OUTER ${not a name}"; got != want || err != nil || !slices.Contains(values, "${INNER}") {
		t.Errorf("got %q, %q, %v", got, values, err)
	}
	if _, _, err = Expand("${UNSET_A}${ENV:UNSET_B}"); err == nil || !strings.Contains(err.Error(), "UNSET_A") || !strings.Contains(err.Error(), "UNSET_B") {
		t.Errorf("got %v", err)
	}
}

func TestMaskHidesEverySpelling(t *testing.T) {
	const value = `k/e+y "7"=canary`
	var masker Masker
	masker.Add(value, "short", "abcdef", "defghi")
	for text, want := range map[string]string{
		"is " + value + ".":            "is ***.",
		"?k=" + url.QueryEscape(value): "?k=***",
		"/" + url.PathEscape(value):    "/***",
		`"k\/e+y \"7\"=canary"`:        `"***"`,
		"short abcdefghi":              "short ***",
	} {
		if got := masker.Mask(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, user := range []string{"", "a:", "an:", "ann:"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(user + value))
		if got := masker.Mask(encoded); len(got) > 12 {
			t.Errorf("%s became %s", encoded, got)
		}
	}
}

func TestExcerptMasksBeforeItCuts(t *testing.T) {
	var masker Masker
	masker.Add("canary-token")
	if got := masker.Excerpt([]byte("bad key canary-token was sent"), 14); got != "bad key ***..." {
		t.Errorf("got %q", got)
	}
}

func TestSeal(t *testing.T) {
	key, other := NewKey("id", "secret"), NewKey("ids", "ecret")
	sealed := key.Seal([]byte("token"))
	if plain, err := NewKey("id", "secret").Open(sealed); string(plain) != "token" || err != nil || bytes.Contains(sealed, plain) {
		t.Errorf("got %q, %v", plain, err)
	}
	if _, err := other.Open(sealed); !errors.Is(err, ErrOtherKey) || key.ID() == other.ID() {
		t.Errorf("another key opened it: %v", err)
	}
}
