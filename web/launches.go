package web

import (
	"net/http"
	"strings"

	"github.com/millrace-dev/millrace/queue"
)

// historySize is how many launches or runs the API lists unless ?limit= says otherwise.
const historySize = 100

type launchesView struct {
	Launches []queue.Launch `json:"launches"`
	Paging
}

func (s *server) launches(r *request) (view launchesView, err error) {
	id := func(launch queue.Launch) int64 { return int64(launch.ID) }
	view.Launches, view.Paging, err = byID(r, r.size(historySize), "before", id, func(limit int) ([]queue.Launch, error) {
		return s.Queue.Launches(r.Context(), queue.LaunchFilter{Before: queue.LaunchID(r.before), Limit: limit})
	})
	return view, err
}

type launchView struct {
	queue.Launch
	runsView
	// Active holds the running runs of a launch too large for one page, where they could be out of sight.
	Active []queue.Run `json:"-"`
}

func (s *server) launch(r *request) (view launchView, err error) {
	id, err := pathID[queue.LaunchID](r)
	if err != nil {
		return view, err
	}
	if view.Launch, err = s.Queue.GetLaunch(r.Context(), id); err != nil {
		return view, err
	}
	counts := view.Counts
	if view.runsView, err = s.listRuns(r, queue.RunFilter{Launch: id, Ascending: true}, max(counts.Total, 1)); err != nil {
		return view, err
	}
	view.Filters = filters(r, "state", counts.Total, runShares(counts))
	if r.forPage && counts.Total > pageSize && counts.Running > 0 && !r.query.Has("state") {
		view.Active, err = s.Queue.Runs(r.Context(), queue.RunFilter{Launch: id, States: []queue.State{queue.Running}, Ascending: true, Limit: 8})
	}
	return view, err
}

// errNoSelection keeps a script whose variable is empty from acting on everything.
var errNoSelection = refusal(http.StatusBadRequest, `name the assets in "select"; "*" is all of them`)

func (s *server) startLaunch(r *request) (queue.Launch, error) {
	launch, err := decodeBody[queue.LaunchRequest](r)
	if err != nil {
		return queue.Launch{}, err
	}
	if strings.TrimSpace(launch.Select) == "" && len(launch.Keys) == 0 {
		return queue.Launch{}, errNoSelection
	}
	launch.By = r.by()
	return s.Queue.Launch(r.Context(), launch)
}

func (s *server) cancelLaunch(r *request) (queue.Launch, error) {
	id, err := pathID[queue.LaunchID](r)
	if err == nil {
		err = s.Queue.CancelLaunch(r.Context(), id, r.by())
	}
	if err != nil {
		return queue.Launch{}, err
	}
	return s.Queue.GetLaunch(r.Context(), id)
}

func (s *server) retryLaunch(r *request) (queue.Launch, error) {
	id, err := pathID[queue.LaunchID](r)
	if err != nil {
		return queue.Launch{}, err
	}
	return s.Queue.RetryLaunch(r.Context(), id, r.by())
}
