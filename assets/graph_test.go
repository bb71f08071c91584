package assets

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func node(key Key, deps ...Key) *Asset { return &Asset{Key: key, Deps: deps} }

func mustGraph(t testing.TB, all ...*Asset) *Graph {
	t.Helper()
	graph, err := NewGraph(all)
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

func joinKeys(all []*Asset) string {
	keys := make([]string, len(all))
	for i, asset := range all {
		keys[i] = string(asset.Key)
	}
	return strings.Join(keys, " ")
}

func TestGraphLookups(t *testing.T) {
	graph := mustGraph(t, node("a/b/x", "z", "a/y", "z"), node("a/y", "z"), node("z"), node("a_b/c"), node("a0/d"))
	for name, c := range map[string]struct{ got, want string }{
		"assets":      {joinKeys(graph.Assets()), "a/b/x a/y a0/d a_b/c z"},
		"topological": {joinKeys(graph.Topological()), "a0/d a_b/c z a/y a/b/x"},
		"parents":     {joinKeys(graph.Parents("a/b/x")), "a/y z"},
		"children":    {joinKeys(graph.Children("z")), "a/b/x a/y"},
		"unknown":     {joinKeys(graph.Children("nothing")), ""},
		"prefixes":    {strings.Join(graph.Prefixes(), " "), "a a/b a0 a_b"},
		"depth":       {fmt.Sprint(graph.Depth("a/b/x"), graph.Depth("z")), "2 0"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}
}

func TestGraphReportsEveryFault(t *testing.T) {
	table := TableName{Schema: "a_b", Name: "c"}
	_, err := NewGraph([]*Asset{
		{Key: "a/b/c", Table: table, Origin: Origin{File: "one.yaml", Line: 3}},
		node("a/b/c"),
		{Key: "a_b/c", Table: table},
		node("shop/orders"), node("shop/lines", "shop/odrers"),
		node("below", "x"), node("x", "y"), node("y", "z"), node("z", "x"),
		node("self", "self"),
	})
	faults, ok := errors.AsType[GraphErrors](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	var got []string
	for _, fault := range faults {
		got = append(got, fmt.Sprintf("%s|%s|%s", fault.Asset.Key, fault.Dep, fault.Message))
	}
	want := []string{
		`a/b/c||asset "a/b/c" is already defined at one.yaml:3; rename one of them`,
		`a_b/c||asset "a_b/c" would write table a_b.c, as does "a/b/c" at one.yaml:3; rename one of them`,
		`shop/lines|shop/odrers|asset "shop/lines" depends on unknown asset "shop/odrers"; did you mean "shop/orders"?`,
		`x|y|dependency cycle: x needs y needs z needs x; remove one of these dependencies`,
		`self|self|dependency cycle: self needs self; remove one of these dependencies`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestGraphTakesAChainOfTheLargestSize(t *testing.T) {
	const size = 100_000
	name := func(i int) Key { return Key(fmt.Sprintf("chain/n%d", i)) }
	all := []*Asset{node(name(0))}
	for i := 1; i < size; i++ {
		all = append(all, node(name(i), name(i-1)))
	}
	selected, err := mustGraph(t, all...).Select("sinks(chain/n0+)", nil)
	if err != nil || joinKeys(selected) != string(name(size-1)) {
		t.Errorf("got %d assets, %v", len(selected), err)
	}
}

func TestDidYouMean(t *testing.T) {
	known := []string{"primary_key", "merge_key", "path", "id"}
	for word, want := range map[string]string{
		"primary_kye": "primary_key", "PATH": "path", "ptah": "path", "schedule": "", "x": "", "": "",
	} {
		if got := DidYouMean(word, known); got != suggestion(want) {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
