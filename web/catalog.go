package web

import (
	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/queue"
)

// assetSummary is an asset as lists show it. A removed asset has only its status.
type assetSummary struct {
	queue.AssetStatus
	Description string            `json:"description,omitempty"`
	Group       string            `json:"group,omitempty"`
	Tags        map[string]string `json:"tags,omitempty"`
	Owners      []string          `json:"owners,omitempty"`
	Deps        []assets.Key      `json:"deps"`
	Origin      assets.Origin     `json:"origin,omitzero"`
}

func summarize(graph *assets.Graph, status queue.AssetStatus) assetSummary {
	asset, defined := graph.Asset(status.Key)
	if !defined {
		asset = &assets.Asset{}
	}
	return assetSummary{status, asset.Description, asset.Group, asset.Tags, asset.Owners, orEmpty(asset.Deps), asset.Origin}
}

type assetListView struct {
	Assets []assetSummary `json:"assets"`
	Total  int            `json:"total"`
	Counts tally          `json:"counts"`
	Paging
	Search search `json:"-"`
}

func (s *server) assetList(r *request) (assetListView, error) {
	search, err := s.search(r)
	view := assetListView{Search: search, Total: len(search.found), Counts: tallyOf(search.found)}
	shown, paging := byOffset(r, search.found)
	view.Assets, view.Paging = make([]assetSummary, len(shown)), paging
	for i, status := range shown {
		view.Assets[i] = summarize(search.snapshot.Graph, status)
	}
	return view, err
}

type catalogView struct {
	assetListView
	Tree *prefixNode
}

func (s *server) catalog(r *request) (catalogView, error) {
	list, err := s.assetList(r)
	tree := prefixTree(list.Search.selected)
	tree.prune(r, list.Search.Prefix)
	return catalogView{list, tree}, err
}
