package queue

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/queue/queuetest"
)

func TestStatusFollowsAnAssetsLife(t *testing.T) {
	var broken atomic.Bool
	g := newGate()
	parent, child := newAsset("parent", failWhile(&broken, errors.New("boom"))), newAsset("child", g.hold, "parent")
	due := newAsset("due", nil)
	due.Freshness, due.Table = 26*time.Hour, assets.TableName{Schema: "shop", Name: "due"}
	s := newSite(t, parent, child, due)
	q := s.open()
	expect := func(key assets.Key, status assets.Status, reason string) {
		t.Helper()
		got := s.status(q, key)
		equal(t, "status of "+string(key), got.Status, status)
		contains(t, got.Reason, reason)
	}
	expect("parent", assets.NeverMaterialized, "no run")
	expect("due", assets.Overdue, "never materialized")

	launch := s.launch(q, "")
	expect("parent", assets.Queued, "queued")
	s.work(q, 2)
	s.finish(q, launch, Failed)
	expect("parent", assets.Failed, "boom")
	expect("child", assets.Failed, "upstream parent failed")
	expect("due", assets.Fresh, "ago")

	broken.Store(false)
	launch = s.launch(q, "status:failed")
	expect("child", assets.Running, fmt.Sprint("run ", receive(t, g.entered).ID))
	g.open()
	equal(t, "repaired runs", len(s.finish(q, launch, Succeeded)), 2)
	expect("child", assets.Fresh, "ago")

	quiet := *parent
	quiet.Work = workFunc(func(ctx context.Context, run *assets.Run) error {
		return run.Fence.Publish(ctx, func(pgx.Tx) (assets.Materialization, error) { return assets.Materialization{}, nil })
	})
	s.define(&quiet, child, due)
	s.finish(q, s.launch(q, "parent"), Succeeded)
	expect("child", assets.Fresh, "ago")

	s.define(parent, child, due)
	s.finish(q, s.launch(q, "parent"), Succeeded)
	expect("child", assets.Unsynced, "parent has new data")

	s.setClock(time.Now().Add(27*time.Hour + time.Minute))
	expect("due", assets.Overdue, "27h ago, and its freshness is 26h")

	edited := *parent
	edited.Hash = "v2"
	s.define(&edited, child)
	expect("parent", assets.Unsynced, "config has changed")
	removed := must(must(q.Statuses(t.Context())).Select("status:removed"))
	equal(t, "removed", fmt.Sprintf("%d %s %s %d", len(removed), removed[0].Key, removed[0].Table, removed[0].Rows), "1 due shop.due 1")
	equal(t, "its history", len(must(q.Runs(t.Context(), RunFilter{Asset: "due"}))), 1)
}

func TestASeededLedgerIsOneThatWorks(t *testing.T) {
	s := newSite(t, manyAssets("api", 100, nil)...)
	check(t, queuetest.Seed(t.Context(), s.pool, s.Graph(), 250))
	q := s.fleet(4)
	equal(t, "launches", len(must(q.Launches(t.Context(), LaunchFilter{}))), 3)
	equal(t, "the result", must(q.GetRun(t.Context(), 1)).Result.Inserted, 137)
	equal(t, "the repair's first run", s.finish(q, s.launch(q, "status:failed"), Succeeded)[0].ID, 251)
	equal(t, "fresh assets", len(must(q.Select(t.Context(), "status:fresh"))), 100)
}

func TestMetricsDescribeTheFleet(t *testing.T) {
	s := newSite(t, newAsset("a", nil), newAsset("b", func(_ context.Context, run *assets.Run) error {
		run.Meter.Requests.Add(3)
		run.Meter.Retries.Add(2)
		return errors.New("boom")
	}), newAsset("c", nil, "b"))
	q := s.open()
	scrape := func(lines ...string) {
		t.Helper()
		response := httptest.NewRecorder()
		q.MetricsHandler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		for _, line := range lines {
			contains(t, response.Body.String(), "\nmillrace_"+line)
		}
	}
	launch := s.launch(q, "")
	scrape("queue_depth 3\n", "workers 0\n", "queue_age_seconds ", `assets{status="queued"} 3`)
	s.work(q, 4)
	s.finish(q, launch, Failed)
	scrape("queue_depth 0\n", "worker_slots 4\n", "rows_total 1\n", "requests_total 3\n", "retries_total 2\n",
		`runs_total{state="skipped"} 1`, `runs_total{state="failed"} 1`, `asset_seconds_since_success{asset="a"} `)
}
