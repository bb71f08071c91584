package factory_test

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/factory"
)

func TestAFolderIsOneGraph(t *testing.T) {
	const client = "client: {base_url: 'https://api.test'}\n"
	folder := folderOf(t, map[string]string{
		"a.yaml":        "x-shared: &c {base_url: 'https://api.test'}\nclient: *c\nresources: [one]\n---\nkey_prefix: a\n" + client + "resources: [one__tags]",
		"team/B.YML":    client + "common: &first [a/one, c/three]\nresources: [{name: two, deps: *first}]",
		"c.json":        "[{\n\t\"$schema\": \"x\",\n\t\"client\": {\"base_url\": \"https://api.test\"},\n\t\"resources\": [\"three\"]\n}]",
		"empty.yaml":    "# nothing yet\n",
		"a.yaml~":       "}",
		"a.yaml.bak":    "}",
		".#a.yaml":      "}",
		"._a.yaml":      "}",
		".git/x.json":   "}",
		"_old/a.yaml":   "}",
		"x.schema.json": "}",
	})
	catalog, err := factory.Load(folder, factory.Options{})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "keys", catalog.Graph.Keys(), []assets.Key{"a/one", "a/one__tags", "b/two", "c/three"})
	equal(t, "parents", len(catalog.Graph.Parents("b/two")), 2)
	equal(t, "files", len(catalog.Files), 4)
	one, _ := catalog.Graph.Asset("a/one")
	if reserved := jobOf(t, one).Load.Reserved; !reserved("one__tags") || reserved("two") {
		t.Error("exactly the tables of the asset's own schema must be reserved")
	}
}

func TestMistakesAcrossFiles(t *testing.T) {
	files := map[string]string{
		"a.yaml": head + "resources: [orders]",
		"b.yaml": head + "resources:\n  - orders\n  - name: b\n    deps:\n      - t/orders\n      - t/ordrs",
	}
	catalog, err := factory.Load(folderOf(t, files), factory.Options{})
	wantProblems(t, err, "b.yaml:4: already defined … a.yaml:3", `b.yaml:8: did you mean "t/orders"`)
	equal(t, "files", len(catalog.Files), 2)

	// The assets of a broken file are unknown, so a dep on one is not blamed too.
	files["a.yaml"], files["b.yaml"] = "resources: [", head+"resources: [{name: b, deps: [t/orders]}]"
	_, err = factory.Load(folderOf(t, files), factory.Options{})
	wantProblems(t, err, "a.yaml:1: not valid YAML")
}

func TestNothingToLoad(t *testing.T) {
	if _, err := factory.Load(filepath.Join(t.TempDir(), "gone"), factory.Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing path gave %v", err)
	}
	_, err := factory.Load(t.TempDir(), factory.Options{})
	wantProblems(t, err, ": no assets are defined")
}

func TestLimits(t *testing.T) {
	const digits = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
	var flood, names strings.Builder
	flood.WriteString("x-0: &a0 " + digits + "\n")
	for i := range 30 {
		fmt.Fprintf(&flood, "x-%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
		fmt.Fprintf(&names, "n%d: %s, ", i, digits)
	}
	for _, c := range []struct {
		text    string
		options factory.Options
		want    string
	}{
		{head + "resources: [a]", factory.Options{MaxConfigBytes: 50}, "a.yaml: limit of 50 bytes … MILLRACE_MAX_CONFIG_BYTES"},
		{head + "resources: [a, b, c, d]", factory.Options{MaxAssets: 2}, ":3: more than 2 assets … MILLRACE_MAX_ASSETS"},
		{head + "resources: [{name: '{n0}', for_each: {" + names.String() + "}}]", factory.Options{}, ":3: more than 100000 assets"},
		{head + "resources: [{name: a, endpoint: '{n0}', fan_out: {" + names.String() + "}}]", factory.Options{}, ":3: more than 100000 values"},
		{flood.String() + head + "resources: [{name: a, endpoint: {json: *a30}}]", factory.Options{}, ":1: more than 256 MiB"},
		{
			head + "resources: [{name: '{a}{b}', for_each: {a: " + digits + ", b: " + digits + "}, description: " + strings.Repeat("x", 500) + "}]",
			factory.Options{MaxConfigBytes: 1000}, ":3: more than 16000 bytes",
		},
	} {
		_, err := factory.Load(folderOf(t, map[string]string{"a.yaml": c.text}), c.options)
		wantProblems(t, err, c.want)
	}
}

func BenchmarkLoad(b *testing.B) {
	const defaults = head + "resource_defaults: {primary_key: id, write_disposition: merge, schedule: {cron: '0 6 * * *', timezone: Europe/Paris}}\nresources:\n"
	const rest = "    processing_steps: [{filter: total > 0}]\n    endpoint:\n      path: items/%[1]s\n      data_selector: data\n" +
		"      params: {since: '{incremental.start_value}'}\n      incremental: {cursor_path: updated_at}\n"
	for _, count := range []int{10_000, 100_000} {
		var written, values strings.Builder
		for i := range count {
			fmt.Fprintf(&written, "  - {name: item_%d, endpoint: {path: items/%[1]d, data_selector: data}}\n", i)
			fmt.Fprintf(&values, "%d,", i)
		}
		for name, text := range map[string]string{
			"written":  defaults + written.String(),
			"for_each": defaults + "  - name: item_{n}\n    for_each: {n: [" + values.String() + "]}\n" + fmt.Sprintf(rest, "{n}"),
		} {
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				for b.Loop() {
					if all, err := factory.Parse("many.yaml", []byte(text)); err != nil || len(all) != count {
						b.Fatal(len(all), err)
					}
				}
			})
		}
	}
}
