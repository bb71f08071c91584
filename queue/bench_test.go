package queue

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/cmd/postgres"
	"github.com/millrace-dev/millrace/cmd/postgres/pgtest"
	"github.com/millrace-dev/millrace/cmd/redis/redistest"
	"github.com/millrace-dev/millrace/queue/queuetest"
)

// benchQueue has n assets that publish nothing, on a Postgres with default settings.
func benchQueue(b *testing.B, n int) *Queue {
	b.Helper()
	pool := must(pgxpool.New(b.Context(), pgtest.Cluster(b, nil).URL()))
	b.Cleanup(pool.Close)
	if err := postgres.Migrate(b.Context(), pool, ledger); err != nil {
		b.Fatal(err)
	}
	all := manyAssets("api", n, nil)
	for i, asset := range all {
		if i%2 == 1 {
			asset.Deps = []assets.Key{all[i-1].Key}
		}
		asset.Work = workFunc(func(ctx context.Context, run *assets.Run) error {
			return run.Fence.Publish(ctx, func(pgx.Tx) (assets.Materialization, error) { return assets.Materialization{}, nil })
		})
	}
	q := must(Open(Config{Pool: pool, RedisURL: redistest.URL(b), Catalog: Fixed(must(assets.NewGraph(all)))}))
	b.Cleanup(func() { _ = q.Close() })
	return q
}

// BenchmarkLedger is the queue's whole cost per run, from launch to settling.
func BenchmarkLedger(b *testing.B) {
	for _, runs := range []int{200, 2000, 20000} {
		b.Run(fmt.Sprint(runs), func(b *testing.B) {
			q := benchQueue(b, runs)
			ctx, stop := context.WithCancel(b.Context())
			stopped := make(chan error)
			go func() { stopped <- q.Worker(WorkerOptions{}).Run(ctx) }()
			var launching time.Duration
			for b.Loop() {
				began := time.Now()
				launch := must(q.Launch(ctx, LaunchRequest{}))
				launching += time.Since(began)
				must(q.Wait(ctx, launch.ID))
			}
			stop()
			<-stopped
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*runs), "µs/run")
			b.ReportMetric(float64(launching.Microseconds())/float64(b.N*runs), "µs/run-launched")
		})
	}
}

func BenchmarkStatuses(b *testing.B) {
	q := benchQueue(b, 10_000)
	if err := queuetest.Seed(b.Context(), q.pool, q.config.Catalog.Graph(), 100_000); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		must(q.Statuses(b.Context()))
	}
}
