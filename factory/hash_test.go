package factory_test

import (
	"strings"
	"testing"
)

func TestHashFollowsWhatDecidesTheRows(t *testing.T) {
	const config = `key_prefix: t
client: {base_url: "https://api.test/", auth: {token: "${TOKEN}"}}
resources:
  - name: a
    primary_key: id
    columns: {x: text}
    fan_out: {m: [1, 2], n: [3, 4]}
    endpoint: {path: "{m}/{n}", params: {p: 1, q: {resources.b.id}}, paginator: {type: offset, limit: "${LIMIT}"}}
  - b
`
	before := parse(t, config)
	for _, c := range []struct {
		old, new, asset string
		changes         bool
	}{
		{"name: a", "name: a # why\n\n    description: x\n    owners: [o]\n    tags: [t]\n    group: g", "a", false},
		{"name: a", "name: a\n    schedule: '@daily'\n    freshness: 1h\n    concurrency: '${N}'\n    deps: [b]", "a", false},
		{"client: {", "client: {retries: 1, rate_limit: '${RATE}', ", "a", false},
		{"primary_key: id", "primary_key: ['id']", "a", false},
		{"{x: text}", "[{data_type: text, name: x}]", "a", false},
		{"p: 1, q: {resources.b.id}", "q: '{resources.b.id}', p: 1", "a", false},
		{"m: [1, 2], n: [3, 4]", "n: [3, 4], m: [1, 2]", "a", false},
		{"  - b", "  - b\n  - c", "a", false},
		{"p: 1", "p: 2", "b", false},

		{"p: 1", "p: 1.0", "a", true},
		{"primary_key: id", "merge_key: id", "a", true},
		{"x: text", "x: json", "a", true},
		{"[3, 4]", "[3]", "a", true},
		{"${LIMIT}", "${SIZE}", "a", true},
		{"${TOKEN}", "${OTHER}", "a", true},
		{"api.test", "api.example", "b", true},
		{"resources.b.id", "resources.b.key", "b", true},
	} {
		after := parse(t, strings.Replace(config, c.old, c.new, 1))
		if changed := after[c.asset].Hash != before[c.asset].Hash; changed != c.changes {
			t.Errorf("%q to %q: the hash of %s changed: %v", c.old, c.new, c.asset, changed)
		}
	}
	t.Setenv("TOKEN", "one")
	t.Setenv("LIMIT", "5")
	equal(t, "hash once variables are set", jobOf(t, parse(t, config)["a"]).Hash, before["a"].Hash)
}
