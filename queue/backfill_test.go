package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace-dev/millrace/assets"
)

var newYear = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func daily(asset *assets.Asset) *assets.Asset {
	asset.Partitions = &assets.Partitions{Every: assets.Day, Start: newYear}
	return asset
}

func describePlan(plan []PlannedRun) string {
	var parts []string
	for _, run := range plan {
		part := string(run.Asset.Key) + strings.TrimPrefix(run.Partition.Key, "2024")
		if len(run.parents) > 0 {
			part += fmt.Sprint(run.parents)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func TestPartitionsWaitForThoseTheyOverlap(t *testing.T) {
	month := newAsset("month", nil, "day")
	month.Partitions = &assets.Partitions{Every: assets.Month, Start: newYear, Lookback: 5}
	s := newSite(t, newAsset("root", nil), daily(newAsset("day", nil, "root")), month, newAsset("sum", nil, "month"))
	s.setClock(time.Date(2024, 3, 2, 12, 0, 0, 0, time.UTC))
	q := s.open()
	for want, request := range map[string]LaunchRequest{
		"root day-01-30[0] day-01-31[0] day-02-01[0] month-01-01[1 2] month-02-01[3] sum[4 5]": {From: "2024-01-30", To: "2024-02-02"},
		"day-03-01 month-01-01 month-02-01":                                                    {Select: "day or month"},
		"day-02-29 day-03-01":                                                                  {Select: "day", From: "2024-02-29"},
		"day-03-01 day-03-02":                                                                  {Select: "day", From: "2024-03-01", To: "2025-01-01"},
		"day-01-01":                                                                            {Select: "day", To: "2024-01-02"},
	} {
		equal(t, "plan", describePlan(must(q.Plan(t.Context(), request))), want)
	}
}

func TestABackfillCanRunOnlyWhatIsMissingOrFailed(t *testing.T) {
	var broken atomic.Bool
	fail := failWhile(&broken, errors.New("boom"))
	s := newSite(t, daily(newAsset("day", func(ctx context.Context, run *assets.Run) error {
		if run.Partition.Start.Day() == 2 {
			return fail(ctx, run)
		}
		return nil
	})), daily(newAsset("kid", nil, "day")))
	s.setClock(newYear.AddDate(0, 0, 5))
	q := s.fleet(4)
	launch := must(q.Launch(t.Context(), LaunchRequest{From: "2024-01-01", To: "2024-01-04"}))
	equal(t, "priority", launch.Priority, Backfill)
	s.finish(q, launch, Failed)

	var strip []assets.Status
	for _, partition := range must(q.Partitions(t.Context(), "kid", 4)) {
		strip = append(strip, partition.Status)
	}
	equal(t, "partitions", fmt.Sprint(strip), "[failed fresh never_materialized never_materialized]")
	equal(t, "reason", s.status(q, "day").Reason, "partition 2024-01-02 failed: boom")
	for want, request := range map[string]LaunchRequest{
		"day-01-02 kid-01-02[0]":        {OnlyFailed: true},
		"day-01-02 day-01-04 day-01-05": {Select: "day", OnlyMissing: true},
		"day-01-04":                     {Select: "day", OnlyMissing: true, From: "2024-01-03", To: "2024-01-05"},
		"day-01-02 day-01-05":           {Select: "day and status:failed"},
	} {
		equal(t, "plan", describePlan(must(q.Plan(t.Context(), request))), want)
	}

	broken.Store(false)
	s.finish(q, s.launch(q, "status:failed"), Succeeded)
	equal(t, "status", s.status(q, "kid").Status, assets.Fresh)
	if _, err := q.Launch(t.Context(), LaunchRequest{OnlyFailed: true}); !errors.Is(err, ErrNothingToRun) {
		t.Errorf("with nothing failed, got %v", err)
	}
}

func TestAPartitionRunBeforeItsEndIsStillMissing(t *testing.T) {
	asset := newAsset("week", nil)
	asset.Partitions = &assets.Partitions{Every: assets.Week, Start: time.Now().UTC().AddDate(0, 0, -2)}
	s := newSite(t, asset)
	q := s.fleet(1)
	s.finish(q, must(q.Launch(t.Context(), LaunchRequest{To: "2999-01-01"})), Succeeded)
	s.setClock(time.Now().AddDate(0, 0, 7))
	equal(t, "missing", len(must(q.Plan(t.Context(), LaunchRequest{OnlyMissing: true}))), 1)
	equal(t, "status", must(q.Partitions(t.Context(), "week", 0))[0].Status, assets.Unsynced)
}

func TestADayDoesNotCountAsTheMonthWithItsKey(t *testing.T) {
	s := newSite(t, daily(newAsset("a", nil)))
	q := s.fleet(1)
	request := LaunchRequest{To: "2024-01-02", OnlyMissing: true}
	s.finish(q, must(q.Launch(t.Context(), request)), Succeeded)
	monthly := newAsset("a", nil)
	monthly.Partitions = &assets.Partitions{Every: assets.Month, Start: newYear}
	s.define(monthly)
	equal(t, "missing", len(must(q.Plan(t.Context(), request))), 1)
}

func TestAnInteractiveLaunchGoesBeforeABackfill(t *testing.T) {
	g := newGate()
	s := newSite(t, daily(newAsset("day", g.hold)), newAsset("urgent", g.hold))
	q := s.fleet(1)
	backfill := must(q.Launch(t.Context(), LaunchRequest{Select: "day", From: "2024-01-01", To: "2024-01-09"}))
	receive(t, g.entered)
	urgent := s.launch(q, "urgent")
	joined := must(q.Launch(t.Context(), LaunchRequest{Select: "day", From: "2024-01-08", To: "2024-01-09"}))
	g.open()
	next := map[assets.RunID]bool{receive(t, g.entered).ID: true, receive(t, g.entered).ID: true}
	if !next[s.runs(q, urgent)[0].ID] || !next[s.runs(q, joined)[0].ID] {
		t.Errorf("runs %v went next", next)
	}
	s.finish(q, backfill, Succeeded)
	equal(t, "rows", s.count("millrace.written"), 9)
}
