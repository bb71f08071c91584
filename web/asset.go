package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/queue"
)

const (
	sampleRows       = 10
	recentRuns       = 40
	recentPartitions = 120
	// The page lists this many runs, parents and children, and links to the rest.
	listedOnAssetPage = 8
	// A locked table must not hide the status of the run that holds the lock.
	inspectionTimeout = 3 * time.Second
)

type assetView struct {
	assetSummary
	Children   []assets.Key            `json:"children"`
	Schedule   *queue.ScheduleStatus   `json:"schedule,omitempty"`
	Checks     []string                `json:"checks,omitempty"`
	Runs       []queue.Run             `json:"runs"`
	Partitions []queue.PartitionStatus `json:"partitions,omitempty"`
	assets.Inspection
	// InspectionError says why tables and cursors are missing. The rest is still worth showing.
	InspectionError string `json:"inspection_error,omitempty"`

	// Definition is nil for a removed asset.
	Definition *assets.Asset `json:"-"`
	Tab        string        `json:"-"`
	Diagram    *diagramView  `json:"-"`
	snapshot   *queue.Snapshot
	table      string
}

func (s *server) asset(r *request) (view assetView, err error) {
	key := assets.Key(r.PathValue("key"))
	if view.snapshot, err = s.Queue.Statuses(r.Context()); err != nil {
		return view, err
	}
	graph := view.snapshot.Graph
	status, known := view.snapshot.Of(key)
	if !known {
		return view, refusal(http.StatusNotFound, "there is no asset %q%s", key, graph.SuggestKey(string(key)))
	}
	view.assetSummary, view.Tab, view.table = summarize(graph, status), r.query.Get("tab"), r.query.Get("table")
	view.Definition, _ = graph.Asset(key)
	view.Children = []assets.Key{}
	for _, child := range graph.Children(key) {
		view.Children = append(view.Children, child.Key)
	}
	if view.Tab == "lineage" && view.Definition != nil {
		related := "+" + assets.KeySelection(key) + "+"
		selected, err := graph.Select(related, nil)
		view.Diagram = drawLineage(search{Select: related, applied: related, snapshot: view.snapshot}, selected, key)
		return view, err
	}
	s.inspect(r, &view)
	return view, s.readHistory(r, &view)
}

func (s *server) inspect(r *request, view *assetView) {
	rows := sampleRows
	if r.forPage && view.Tab != "data" {
		rows = 0
	}
	ctx, cancel := context.WithTimeout(r.Context(), inspectionTimeout)
	defer cancel()
	inspection, err := s.Inspector.Inspect(ctx, view.Key, rows)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("they did not answer in time, and may be locked by a run that is changing their columns")
	}
	if err != nil {
		view.InspectionError = err.Error()
	}
	view.Inspection = assets.Inspection{Tables: orEmpty(inspection.Tables), Cursors: orEmpty(inspection.Cursors), CursorCount: inspection.CursorCount}
}

func (s *server) readHistory(r *request, view *assetView) error {
	runs, err := s.Queue.Runs(r.Context(), queue.RunFilter{Asset: view.Key, Limit: recentRuns})
	view.Runs = orEmpty(runs)
	asset := view.Definition
	if err != nil || asset == nil {
		return err
	}
	view.Checks = asset.Checks
	if asset.Schedule != nil {
		schedules, err := s.Queue.Schedules(r.Context())
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(schedules, func(s queue.ScheduleStatus) bool { return s.Key == view.Key }); i >= 0 {
			view.Schedule = &schedules[i]
		}
	}
	if asset.Partitions != nil {
		view.Partitions, err = s.Queue.Partitions(r.Context(), view.Key, cmp.Or(r.limit, recentPartitions))
	}
	return err
}

// ListedRuns are the runs that the page lists below its charts.
func (v assetView) ListedRuns() []queue.Run { return v.Runs[:min(len(v.Runs), listedOnAssetPage)] }

// CheckResults are those of the latest run that got as far as its checks.
func (v assetView) CheckResults() []assets.CheckResult {
	for _, run := range v.Runs {
		if len(run.Checks) > 0 {
			return run.Checks
		}
	}
	return nil
}

// ShownTable is the table that the data tab shows: the one asked for, else the root.
func (v assetView) ShownTable() assets.Table {
	return v.Tables[max(0, slices.IndexFunc(v.Tables, func(t assets.Table) bool { return t.Name.Name == v.table }))]
}

// relatives are the first of an asset's parents or children.
type relatives struct {
	Shown []queue.AssetStatus
	More  int
}

// Relatives looks up the status of the first few keys.
func (v assetView) Relatives(keys []assets.Key) relatives {
	shown := make([]queue.AssetStatus, min(len(keys), listedOnAssetPage))
	for i := range shown {
		shown[i], _ = v.snapshot.Of(keys[i])
	}
	return relatives{shown, len(keys) - len(shown)}
}
