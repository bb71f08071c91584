package web

import (
	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/queue"
)

// The overview shows this many of each thing, and links to the rest.
const (
	overviewAssets   = 5
	overviewPrefixes = 12
	overviewChips    = 10
	overviewLaunches = 8
)

type overviewView struct {
	Counts tally
	// Attention has a list for each status that occurs and that someone may want to act on.
	Attention    []statusList
	Prefixes     []prefixSummary
	MorePrefixes int
	Launches     []queue.Launch
}

// Failed counts the failed assets.
func (v overviewView) Failed() int { return v.Counts[assets.Failed] }

type statusList struct {
	Status assets.Status
	Total  int
	Assets []queue.AssetStatus
}

type prefixSummary struct {
	*prefixNode
	Shown []queue.AssetStatus
	More  int
}

func (s *server) overview(r *request) (view overviewView, err error) {
	snapshot, err := s.Queue.Statuses(r.Context())
	if err != nil {
		return view, err
	}
	tree := prefixTree(snapshot.Assets)
	view.Counts = tree.Counts
	for _, status := range []assets.Status{assets.Failed, assets.Overdue, assets.Running, assets.NeverMaterialized} {
		if total := view.Counts[status]; total > 0 {
			view.Attention = append(view.Attention, statusList{status, total, firstWith(snapshot, status)})
		}
	}
	for node := range tree.all() {
		switch shown := min(len(node.Assets), overviewChips); {
		case shown == 0:
		case len(view.Prefixes) == overviewPrefixes:
			view.MorePrefixes++
		default:
			view.Prefixes = append(view.Prefixes, prefixSummary{node, node.Assets[:shown], node.Counts.Total() - shown})
		}
	}
	view.Launches, err = s.Queue.Launches(r.Context(), queue.LaunchFilter{Limit: overviewLaunches})
	return view, err
}

// firstWith takes parents first, so that a failure is listed before those that it caused.
func firstWith(snapshot *queue.Snapshot, status assets.Status) (first []queue.AssetStatus) {
	for _, asset := range snapshot.Graph.Topological() {
		if found, _ := snapshot.Of(asset.Key); found.Status == status {
			if first = append(first, found); len(first) == overviewAssets {
				break
			}
		}
	}
	return first
}
