package web

import (
	"iter"
	"slices"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/queue"
)

const (
	// A tree of at most this many prefixes is shown whole.
	smallTree   = 24
	maxBranches = 100
)

// prefixNode is a key prefix. The root's is empty.
type prefixNode struct {
	Prefix string
	// Counts covers every asset below the prefix; Assets holds only those directly in it.
	Counts   tally
	Assets   []queue.AssetStatus
	Children []*prefixNode

	// URL, Current and Hidden, the number of children left out, are set by prune.
	URL     string
	Current bool
	Hidden  int
}

// Name is the prefix's last segment.
func (n *prefixNode) Name() string { return assets.Key(n.Prefix).Name() }

func prefixTree(statuses []queue.AssetStatus) *prefixNode {
	nodes := map[string]*prefixNode{"": {Counts: tally{}}}
	var count func(prefix string, status assets.Status) *prefixNode
	count = func(prefix string, status assets.Status) *prefixNode {
		node, known := nodes[prefix]
		if !known {
			node = &prefixNode{Prefix: prefix, Counts: tally{}}
			nodes[prefix] = node
		}
		node.Counts[status]++
		if prefix != "" {
			if parent := count(assets.Key(prefix).Prefix(), status); !known {
				parent.Children = append(parent.Children, node)
			}
		}
		return node
	}
	for _, asset := range statuses {
		node := count(asset.Key.Prefix(), asset.Status)
		node.Assets = append(node.Assets, asset)
	}
	return nodes[""]
}

// all yields the node and its descendants, each before its children. It follows
// changes that the caller makes to a node's children.
func (n *prefixNode) all() iter.Seq[*prefixNode] {
	return func(yield func(*prefixNode) bool) {
		for stack := []*prefixNode{n}; len(stack) > 0; {
			node := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; !yield(node) {
				return
			}
			for _, child := range slices.Backward(node.Children) {
				stack = append(stack, child)
			}
		}
	}
}

// prune readies the tree for display: a large one is open only on the way to current.
func (n *prefixNode) prune(r *request, current string) {
	small := len(slices.Collect(n.all())) <= smallTree
	leadsToCurrent := func(node *prefixNode) bool { return assets.Key(current).Under(node.Prefix) }
	for node := range n.all() {
		node.URL, node.Current = r.with("prefix", node.Prefix), node.Prefix == current
		switch {
		case !small && !leadsToCurrent(node):
			node.Children = nil
		case len(node.Children) > maxBranches:
			beyond := node.Children[maxBranches:]
			kept := slices.DeleteFunc(slices.Clone(beyond), func(child *prefixNode) bool { return !leadsToCurrent(child) })
			node.Children, node.Hidden = append(node.Children[:maxBranches], kept...), len(beyond)-len(kept)
		}
	}
}
