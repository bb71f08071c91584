package main

import (
	"fmt"
	"strings"
	"time"
)

// workload is one load to time. Each run loads the next revision of its rows.
type workload struct {
	name, group, about string

	rows, pageSize int
	shape          shape
	// lists is how many nested tables the shape makes.
	lists   int
	paging  paging
	latency time.Duration
	gzip    bool
	// options are the resource's keys beside its name and endpoint, as YAML.
	options string

	// changeEvery makes the runs share a loaded database, and each change one row in so many.
	// With zero, each run starts on an empty database.
	changeEvery int
	// onlyChanged leaves the unchanged rows out of the later revisions.
	onlyChanged bool
	// where tells the rows that should be loaded from those that should not. Nil means all.
	where func(record) bool
	// current is the SQL condition for the rows of the latest revision, if the table keeps others.
	current string

	via route
	// floor is whether Postgres alone is timed too, and target the most that we may take, in floors.
	floor  bool
	target float64
	// against names the workload whose time and memory this one's are set against.
	against string
}

// route is how a load is run.
type route int

const (
	command  route = iota // materialize, with its own worker
	function              // the same, from a Go function and not over HTTP
	fleet                 // materialize, with a separate worker on a real Redis
)

const (
	merge   = "primary_key: id, write_disposition: merge"
	replace = "write_disposition: replace"
	scd2    = "write_disposition: {disposition: merge, strategy: scd2}"
	steps   = merge + `, processing_steps: [{filter: 'amount % 10 != 0 && status != "gone"'}, {map: {total: price * quantity, who: upper(name)}}]`
)

const defaultPageSize = 1000

var workloads = []workload{
	{name: "first-merge", group: "core", about: "First merge: 16 fields, 1,000 a page",
		rows: 200_000, options: merge, floor: true, target: 1.75},
	{name: "re-merge", group: "core", about: "The same again, 1% of rows changed",
		rows: 200_000, options: merge, changeEvery: 100, floor: true, target: 2},
	{name: "nested", group: "core", about: "Two lists a row, cursor paging",
		rows: 50_000, shape: nested, lists: 2, paging: cursor, options: merge, floor: true, target: 2.25},
	{name: "slow-pages", group: "core", about: "Offset pages of 100, 50 ms each",
		rows: 20_000, pageSize: 100, latency: 50 * time.Millisecond, options: merge},
	{name: "children", group: "core", about: "A 20 ms request for each parent of 5 rows, concurrency 16",
		rows: 5_000, pageSize: 5, paging: perParent, latency: 20 * time.Millisecond, options: merge + ", concurrency: 16"},
	{name: "small-assets", group: "core", about: "Assets of 20 rows, one 20 ms request each",
		rows: 4_000, pageSize: 20, paging: perAsset, latency: 20 * time.Millisecond, options: merge},
	{name: "start-up", group: "core", about: "One asset on an empty database",
		rows: 100, paging: single, options: merge},

	{name: "first-merge-10x", group: "scale", about: "First merge of ten times the rows",
		rows: 2_000_000, options: merge, against: "first-merge"},
	{name: "re-merge-10x", group: "scale", about: "Re-merge of ten times the rows",
		rows: 2_000_000, options: merge, changeEvery: 100, against: "re-merge"},
	{name: "delta-small", group: "scale", about: "1,000 changed rows into a small table",
		rows: 10_000, options: merge, changeEvery: 10, onlyChanged: true},
	{name: "delta-large", group: "scale", about: "1,000 changed rows into a large table",
		rows: 5_000_000, options: merge, changeEvery: 5_000, onlyChanged: true, against: "delta-small"},
	{name: "delta-nested-small", group: "scale", about: "1,000 changed nested rows into small tables",
		rows: 10_000, shape: nested, lists: 2, options: merge, changeEvery: 10, onlyChanged: true},
	{name: "delta-nested-large", group: "scale", about: "1,000 changed nested rows into large tables",
		rows: 1_000_000, shape: nested, lists: 2, options: merge, changeEvery: 1_000, onlyChanged: true, against: "delta-nested-small"},
	{name: "many-assets", group: "scale", about: "10,000 assets of 20 rows, one 20 ms request each",
		rows: 200_000, pageSize: 20, paging: perAsset, latency: 20 * time.Millisecond, options: merge, against: "small-assets"},

	{name: "append", group: "paths", about: "Append, link paging",
		rows: 200_000, paging: link, options: "write_disposition: append", floor: true},
	{name: "replace", group: "paths", about: "Replace over an existing table",
		rows: 200_000, options: replace, changeEvery: 1, floor: true},
	{name: "scd2", group: "paths", about: "scd2, 1% of rows changed",
		rows: 200_000, options: scd2, changeEvery: 100, current: "_dlt_valid_to is null", floor: true},
	{name: "all-changed", group: "paths", about: "Merge, all rows changed",
		rows: 200_000, options: merge, changeEvery: 1, floor: true},
	{name: "nested-re-merge", group: "paths", about: "Nested rows again, 1% changed",
		rows: 50_000, shape: nested, lists: 2, paging: cursor, options: merge, changeEvery: 100, floor: true},
	{name: "text-keys", group: "paths", about: "First merge on random text keys",
		rows: 200_000, shape: textKeyed, options: merge, floor: true},
	{name: "wide", group: "paths", about: "300 columns",
		rows: 15_000, pageSize: 100, shape: wide, options: merge, floor: true},
	{name: "sparse", group: "paths", about: "Sparse and reordered keys",
		rows: 200_000, shape: sparse, options: merge, floor: true},
	{name: "one-document", group: "paths", about: "One 200 MB document",
		rows: 560_000, paging: single, options: merge, floor: true},
	{name: "gzip", group: "paths", about: "First merge of gzipped pages",
		rows: 200_000, gzip: true, options: merge, floor: true},
	{name: "filter-map", group: "paths", about: "First merge through filter and map",
		rows: 200_000, options: steps, where: func(r record) bool { return r.amount()%10 != 0 }, floor: true},
	{name: "go-function", group: "paths", about: "First merge from a Go function",
		rows: 200_000, options: merge, via: function, floor: true},
	{name: "fleet", group: "paths", about: "First merge by a worker on Redis",
		rows: 200_000, options: merge, via: fleet, floor: true},
	{name: "fleet-small-assets", group: "paths", about: "Assets of 20 rows by a worker on Redis",
		rows: 4_000, pageSize: 20, paging: perAsset, latency: 20 * time.Millisecond, options: merge, via: fleet},
}

// sized fills in the defaults, and scales the rows.
func (w workload) sized(scale float64) workload {
	w.rows = max(int(float64(w.rows)*scale), 1)
	if w.shape == nil {
		w.shape = flat
	}
	if w.pageSize == 0 {
		w.pageSize = defaultPageSize
	}
	if w.paging == single {
		w.pageSize = w.rows
	}
	return w
}

// record returns a row as it stands at a revision.
func (w workload) record(index, revision int) record {
	if w.changeEvery == 0 || index%w.changeEvery != 0 {
		revision = 0
	}
	return record{index: index, revision: revision}
}

// config is written in dlt's keys, but for key_prefix, concurrency and the steps.
func (w workload) config(baseURL string) string {
	var config strings.Builder
	fmt.Fprintf(&config, "key_prefix: %s\nclient: {base_url: %q}\nresources:\n", schema, baseURL)
	add := func(name, path, paginator string) {
		fmt.Fprintf(&config, "  - {name: %s, endpoint: {path: %q, data_selector: data, paginator: %s}, %s}\n", name, path, paginator, w.options)
	}
	switch w.paging {
	case offset:
		add("items", "items", fmt.Sprintf("{type: offset, limit: %d}", w.pageSize))
	case cursor:
		add("items", "items", "{type: cursor, cursor_path: next}")
	case link:
		add("items", "items", "json_link")
	case perParent:
		config.WriteString("  - {name: parents, endpoint: {data_selector: data, paginator: single_page}, " + merge + "}\n")
		add("items", "items/{resources.parents.id}", "single_page")
	case perAsset:
		for page := range w.edition(0).pages {
			add(fmt.Sprint("items_", page), fmt.Sprint("items/", page), "single_page")
		}
	default:
		add("items", "items", "single_page")
	}
	return config.String()
}
