package factory_test

import (
	"context"
	"iter"
	"testing"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/factory"
	"github.com/millrace-dev/millrace/materialize"
	"github.com/millrace-dev/millrace/materialize/cursor"
	"github.com/millrace-dev/millrace/materialize/rest"
	"github.com/millrace-dev/millrace/materialize/warehouse"
)

func noRows(context.Context, materialize.Request) iter.Seq2[materialize.Data, error] {
	return func(func(materialize.Data, error) bool) {}
}

func build(t *testing.T, prefix string, config factory.Config) []*assets.Asset {
	t.Helper()
	all, err := factory.Build(prefix, config)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestGoAndYAMLGiveTheSameAsset(t *testing.T) {
	fromYAML := parse(t, head+`resources:
  - name: a
    primary_key: id
    write_disposition: merge
    endpoint: {params: {since: {last_value}, n: 1}, incremental: {cursor_path: t}}
`)["a"]
	fromGo := build(t, "t", factory.Config{
		Client: rest.Config{BaseURL: "https://api.test/"},
		Resources: []factory.Resource{{
			Name: "a", PrimaryKey: []string{"id"}, WriteDisposition: warehouse.WriteMode{Disposition: warehouse.Merge},
			Endpoint:    rest.Endpoint{Params: rest.JSON(map[string]any{"since": "{last_value}", "n": 1})},
			Incremental: &cursor.Config{CursorPath: "t"},
		}},
	})[0]
	fromYAML.Origin.File, fromYAML.Origin.Line, fromYAML.Work, fromGo.Work = "", 0, nil, nil
	equal(t, "asset", *fromGo, *fromYAML)
}

func TestGoAssetsJoinThoseOfFiles(t *testing.T) {
	own := build(t, "t", factory.Config{Resources: []factory.Resource{
		{Name: "rates", Func: noRows, Deps: []string{"t/orders"}},
		{Name: "days", Func: noRows, Inputs: []string{"resources.rates.code"}},
	}})
	equal(t, "a function's parent", jobOf(t, own[1]).Parent, &materialize.Parent{Key: "t/rates", Name: "rates", Fields: []string{"code"}})

	folder := folderOf(t, map[string]string{"a.yaml": head + "resources: [orders, {name: report, deps: [days]}]"})
	catalog, err := factory.Load(folder, factory.Options{Assets: own})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "depth", catalog.Graph.Depth("t/report"), 3)
	joined, _ := catalog.Graph.Asset("t/rates")
	if !jobOf(t, joined).Load.Reserved("orders") || jobOf(t, own[0]).Load.Reserved("orders") {
		t.Error("the joined asset must know the files' tables, and the caller's must not be changed")
	}

	_, err = factory.Load("", factory.Options{Assets: own})
	wantProblems(t, err, `"t/rates" depends on unknown asset "t/orders"`)
}

func TestVersionStandsForGoCodeInTheHash(t *testing.T) {
	hashOf := func(version string) string {
		return build(t, "t", factory.Config{Resources: []factory.Resource{{Name: "a", Func: noRows, Version: version}}})[0].Hash
	}
	if first, again, second := hashOf("1"), hashOf("1"), hashOf("2"); first != again || first == second {
		t.Errorf("hashes: %s, %s, %s", first, again, second)
	}
}

func TestMistakesInAGoConfig(t *testing.T) {
	_, err := factory.Build("", factory.Config{Resources: []factory.Resource{
		{Func: noRows},
		{Name: "both", Func: noRows, Endpoint: rest.Endpoint{Path: "x"}},
		{Name: "keyless", Func: noRows, WriteDisposition: warehouse.WriteMode{Disposition: warehouse.Merge}},
		{Name: "nowhere"},
		{Name: "late", Func: noRows, Incremental: &cursor.Config{CursorPath: "t", InitialValue: rest.JSON("${START}")}},
	}})
	wantProblems(t, err,
		"key_prefix is empty", "resource needs a name", `"both": both a Func and an Endpoint`,
		`"keyless": needs a primary_key`, `"nowhere": base_url`, `"late": os.Getenv`)
}
