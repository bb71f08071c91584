package assets

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Graph is a set of assets and their dependencies. It never changes once built,
// so it is safe to share. Callers must not modify the slices that it returns.
type Graph struct {
	// An asset's place in key order indexes assets, keys, parents, children and depths.
	assets   []*Asset
	keys     []Key
	places   map[Key]int
	parents  [][]int
	children [][]int
	depths   []int
	// order holds every place, parents first.
	order []int
}

// GraphError is one reason why assets do not form a graph.
type GraphError struct {
	// Asset is the one at fault: the later of two duplicates, the one that names
	// an unknown dependency, or a member of a cycle.
	Asset *Asset
	// Dep is the dependency at fault. It is empty for a duplicate.
	Dep Key
	// Message is whole but for the position of Asset.
	Message string
}

func (e *GraphError) Error() string { return e.Message }

// GraphErrors is the error of NewGraph: everything that is wrong, at once.
type GraphErrors []*GraphError

func (e GraphErrors) Error() string {
	messages := make([]string, len(e))
	for i, fault := range e {
		messages[i] = fault.Message
	}
	return strings.Join(messages, "\n")
}

// maxDepSuggestions bounds the searches for a nearest key, each of which reads every key.
const maxDepSuggestions = 20

// NewGraph links assets by their Deps. Its error is a GraphErrors naming every
// duplicate key or table, unknown dependency and cycle. No assets give an empty graph.
func NewGraph(all []*Asset) (*Graph, error) {
	unique, faults := withoutDuplicates(all)
	slices.SortFunc(unique, func(a, b *Asset) int { return cmp.Compare(a.Key, b.Key) })
	g := &Graph{
		assets:   unique,
		keys:     make([]Key, len(unique)),
		places:   make(map[Key]int, len(unique)),
		parents:  make([][]int, len(unique)),
		children: make([][]int, len(unique)),
		depths:   make([]int, len(unique)),
	}
	for place, asset := range unique {
		g.keys[place], g.places[asset.Key] = asset.Key, place
	}
	faults = append(faults, g.link()...)
	faults = append(faults, g.cycles(g.sort())...)
	if len(faults) > 0 {
		return nil, faults
	}
	return g, nil
}

func withoutDuplicates(all []*Asset) (unique []*Asset, faults GraphErrors) {
	byKey := make(map[Key]*Asset, len(all))
	byTable := make(map[TableName]*Asset, len(all))
	for _, asset := range all {
		if first, taken := byKey[asset.Key]; taken {
			message := fmt.Sprintf("asset %q is already defined%s; rename one of them", asset.Key, definedAt(first))
			faults = append(faults, &GraphError{Asset: asset, Message: message})
			continue
		}
		byKey[asset.Key] = asset
		unique = append(unique, asset)
		if first, taken := byTable[asset.Table]; taken {
			message := fmt.Sprintf("asset %q would write table %s, as does %q%s; rename one of them",
				asset.Key, asset.Table, first.Key, definedAt(first))
			faults = append(faults, &GraphError{Asset: asset, Message: message})
		} else if !asset.Table.IsZero() {
			byTable[asset.Table] = asset
		}
	}
	return unique, faults
}

func definedAt(asset *Asset) string {
	if asset.Origin.File == "" {
		return ""
	}
	return fmt.Sprintf(" at %s:%d", asset.Origin.File, asset.Origin.Line)
}

// link fills parents and children, each in key order.
func (g *Graph) link() (faults GraphErrors) {
	for place, asset := range g.assets {
		for _, dep := range slices.Compact(slices.Sorted(slices.Values(asset.Deps))) {
			parent, known := g.places[dep]
			if known {
				g.parents[place] = append(g.parents[place], parent)
				g.children[parent] = append(g.children[parent], place)
				continue
			}
			message := fmt.Sprintf("asset %q depends on unknown asset %q", asset.Key, dep)
			if len(faults) < maxDepSuggestions {
				message += g.SuggestKey(string(dep))
			}
			faults = append(faults, &GraphError{Asset: asset, Dep: dep, Message: message})
		}
	}
	return faults
}

// sort fills order and depths. It returns how many parents each asset still waits
// for, which is above zero only in a cycle or downstream of one.
func (g *Graph) sort() (waiting []int) {
	waiting = make([]int, len(g.assets))
	for place, parents := range g.parents {
		if waiting[place] = len(parents); len(parents) == 0 {
			g.order = append(g.order, place)
		}
	}
	for next := 0; next < len(g.order); next++ {
		parent := g.order[next]
		for _, child := range g.children[parent] {
			g.depths[child] = max(g.depths[child], g.depths[parent]+1)
			if waiting[child]--; waiting[child] == 0 {
				g.order = append(g.order, child)
			}
		}
	}
	return waiting
}

// cycles climbs from each waiting asset through waiting parents. A climb that
// meets its own path has found a cycle; one that meets an earlier path has not.
func (g *Graph) cycles(waiting []int) (faults GraphErrors) {
	climbed := make([]bool, len(g.assets))
	for start := range g.assets {
		var path []int
		place := start
		for waiting[place] > 0 && !climbed[place] {
			climbed[place] = true
			path = append(path, place)
			parents := g.parents[place]
			place = parents[slices.IndexFunc(parents, func(parent int) bool { return waiting[parent] > 0 })]
		}
		if first := slices.Index(path, place); first >= 0 {
			faults = append(faults, cycleError(g.at(append(path[first:], place))))
		}
	}
	return faults
}

// cycleError describes members, each of which depends on the next; the last is the first.
func cycleError(members []*Asset) *GraphError {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = string(member.Key)
	}
	message := "dependency cycle: " + strings.Join(names, " needs ") + "; remove one of these dependencies"
	return &GraphError{Asset: members[0], Dep: members[1].Key, Message: message}
}

func (g *Graph) at(places []int) []*Asset {
	found := make([]*Asset, len(places))
	for i, place := range places {
		found[i] = g.assets[place]
	}
	return found
}

// Len is the number of assets.
func (g *Graph) Len() int { return len(g.assets) }

// Assets lists every asset in key order.
func (g *Graph) Assets() []*Asset { return g.assets }

// Keys lists every key in order.
func (g *Graph) Keys() []Key { return g.keys }

// Topological lists every asset, parents before their children.
func (g *Graph) Topological() []*Asset { return g.at(g.order) }

// Asset looks up a key.
func (g *Graph) Asset(key Key) (*Asset, bool) {
	place, ok := g.places[key]
	if !ok {
		return nil, false
	}
	return g.assets[place], true
}

// Parents lists the assets that key depends on directly, in key order.
func (g *Graph) Parents(key Key) []*Asset { return g.neighbours(key, g.parents) }

// Children lists the assets that depend directly on key, in key order.
func (g *Graph) Children(key Key) []*Asset { return g.neighbours(key, g.children) }

func (g *Graph) neighbours(key Key, edges [][]int) []*Asset {
	place, ok := g.places[key]
	if !ok {
		return nil
	}
	return g.at(edges[place])
}

// Depth is the length of the longest chain of dependencies above key.
func (g *Graph) Depth(key Key) int {
	place, ok := g.places[key]
	if !ok {
		return 0
	}
	return g.depths[place]
}

// span is the range of places below prefix.
func (g *Graph) span(prefix string) (from, to int) {
	from, _ = slices.BinarySearch(g.keys, Key(prefix+"/"))
	to, _ = slices.BinarySearch(g.keys, Key(prefix+string(rune('/'+1))))
	return from, to
}

// Prefixes lists every prefix that has an asset below it, at any depth, in order.
func (g *Graph) Prefixes() []string {
	var prefixes []string
	seen := map[string]bool{"": true}
	for _, key := range g.keys {
		for prefix := key.Prefix(); !seen[prefix]; prefix = Key(prefix).Prefix() {
			seen[prefix] = true
			prefixes = append(prefixes, prefix)
		}
	}
	slices.Sort(prefixes)
	return prefixes
}

// SuggestKey is DidYouMean for a key or a prefix.
func (g *Graph) SuggestKey(word string) string { return suggestion(string(g.NearestKey(word))) }

// NearestKey returns the key or prefix that word most likely means, or nothing.
// Word may be misspelt, or lack the start of its prefix.
func (g *Graph) NearestKey(word string) Key {
	for _, key := range g.keys {
		if strings.HasSuffix(string(key), "/"+word) {
			return key
		}
	}
	candidates := slices.Clone(g.keys)
	for _, prefix := range g.Prefixes() {
		candidates = append(candidates, Key(prefix))
	}
	if nearest, ok := Nearest(word, candidates); ok {
		return nearest
	}
	names := make([]string, len(g.keys))
	for place, key := range g.keys {
		names[place] = key.Name()
	}
	if name, ok := Nearest(Key(word).Name(), names); ok {
		return g.keys[slices.Index(names, name)]
	}
	return ""
}
