package web

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/queue"
)

// search is the assets that a URL's select, prefix and status leave.
type search struct {
	// Select is as the user typed it.
	Select, Prefix string
	Status         assets.Status
	Filters        []filter

	// applied is the selection that Select was read as.
	applied  string
	snapshot *queue.Snapshot
	// selected is what select alone leaves, and found what all three do.
	selected, found []queue.AssetStatus
}

// Narrowed reports whether anything but the prefix leaves assets out.
func (s search) Narrowed() bool { return s.Select != "" || s.Status != "" }

var plainWord = regexp.MustCompile(`^[\pL\pN_/-]+$`)

// search returns what was asked for even with an error, so that a page can show it.
func (s *server) search(r *request) (search, error) {
	result := search{Select: strings.TrimSpace(r.query.Get("select")), Prefix: strings.Trim(r.query.Get("prefix"), "/")}
	var err error
	if name := r.query.Get("status"); name != "" {
		if result.Status, err = assets.ParseStatus(name); err != nil {
			return result, refusal(http.StatusBadRequest, "%v", err)
		}
	}
	if result.snapshot, err = s.Queue.Statuses(r.Context()); err != nil {
		return result, err
	}
	if result.applied, err = result.applySelect(r.forPage); err != nil {
		return result, err
	}
	counts := tally{}
	for _, asset := range result.selected {
		if result.Prefix == "" || strings.HasPrefix(string(asset.Key), result.Prefix+"/") {
			counts[asset.Status]++
			if result.Status == "" || result.Status == asset.Status {
				result.found = append(result.found, asset)
			}
		}
	}
	result.Filters = filters(r, "status", counts.Total(), counts.Shares())
	return result, nil
}

// applySelect fills selected, and returns the selection that it used. In a search
// box, a word that is no key or prefix finds the keys that contain it.
func (s *search) applySelect(inSearchBox bool) (selection string, err error) {
	s.selected, err = s.snapshot.Select(s.Select)
	if fault, ok := errors.AsType[*assets.SelectionError](err); !ok || !fault.NoMatch {
		return s.Select, err
	}
	if inSearchBox && plainWord.MatchString(s.Select) {
		selection = `key:"*` + strings.ToLower(s.Select) + `*"`
		if s.selected, _ = s.snapshot.Select(selection); len(s.selected) > 0 {
			return selection, nil
		}
	}
	return "", err
}

// Selection is the whole search as one selection, for launching what is shown.
func (s search) Selection() string {
	var terms []string
	if s.Prefix != "" || !s.Narrowed() {
		terms = append(terms, assets.PrefixSelection(s.Prefix))
	}
	if s.Status != "" {
		terms = append(terms, "status:"+string(s.Status))
	}
	switch {
	case len(terms) == 0:
		return s.applied
	case s.applied != "":
		terms = append(terms, "("+s.applied+")")
	}
	return strings.Join(terms, " and ")
}

// URL is the same search on the page at path.
func (s search) URL(path string) string {
	query := url.Values{"select": {s.Select}, "prefix": {s.Prefix}, "status": {string(s.Status)}}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

// Suggestions are the filters that the search box offers: the first few groups, owners and tags, and every status.
func (s search) Suggestions() []string {
	const most = 200
	terms := map[string]bool{}
	for _, asset := range s.snapshot.Graph.Assets() {
		if len(terms) >= most {
			break
		}
		if asset.Group != "" {
			terms[assets.FilterSelection("group", asset.Group)] = true
		}
		for _, owner := range asset.Owners {
			terms[assets.FilterSelection("owner", owner)] = true
		}
		for name, value := range asset.Tags {
			terms[assets.FilterSelection("tag", name, value)] = true
		}
	}
	for _, status := range assets.Statuses() {
		terms[assets.FilterSelection("status", string(status))] = true
	}
	return slices.Sorted(maps.Keys(terms))
}
