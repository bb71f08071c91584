package queue

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/millrace-dev/millrace/assets"
)

// RetryRun launches a run that did not succeed again. It goes on from
// what the run had staged, unless its asset has been materialized since.
func (q *Queue) RetryRun(ctx context.Context, id assets.RunID, by string) (Launch, error) {
	run, err := q.GetRun(ctx, id)
	if err != nil {
		return Launch{}, err
	}
	if !run.State.Done() || run.State == Succeeded {
		return Launch{}, invalidf("%w: run %d is %s; only a failed, skipped or cancelled run can be retried", ErrNothingToRun, id, run.State)
	}
	return q.retry(ctx, Launch{Select: fmt.Sprintf("retry of run %d", id), FullRefresh: run.FullRefresh, By: by}, []Run{run})
}

// RetryLaunch is RetryRun for all the failed, skipped and cancelled runs of a launch, parents first.
func (q *Queue) RetryLaunch(ctx context.Context, id LaunchID, by string) (Launch, error) {
	old, err := q.GetLaunch(ctx, id)
	if err != nil {
		return Launch{}, err
	}
	runs, err := q.Runs(ctx, RunFilter{Launch: id, States: []State{Failed, Skipped, Cancelled}, Limit: All})
	if err != nil {
		return Launch{}, err
	}
	if len(runs) == 0 {
		return Launch{}, invalidf("%w: launch %d has no failed, skipped or cancelled run", ErrNothingToRun, id)
	}
	return q.retry(ctx, Launch{
		Select: fmt.Sprintf("retry of launch %d", id), FullRefresh: old.FullRefresh,
		From: old.From, To: old.To, Priority: old.Priority, By: by,
	}, runs)
}

func (q *Queue) retry(ctx context.Context, launch Launch, runs []Run) (Launch, error) {
	graph := q.config.Catalog.Graph()
	plan, retried := make([]PlannedRun, len(runs)), make([]*assets.Asset, len(runs))
	for i, run := range runs {
		asset, partition, err := define(graph, run.Asset, run.Partition)
		if err != nil {
			return Launch{}, invalidf("cannot retry run %d: %w", run.ID, err)
		}
		plan[i], retried[i] = PlannedRun{Asset: asset, Partition: partition, fullRefresh: run.FullRefresh}, asset
	}
	outcomes, err := q.outcomesOf(ctx, retried)
	if err != nil {
		return Launch{}, err
	}
	for i, run := range runs {
		// Rows staged before a later success would overwrite newer ones.
		if run.Attempt > 0 && !outcomes[run.Asset][run.Partition].succeededAt.After(run.StartedAt) {
			plan[i].resumes = cmp.Or(run.Resumes, run.ID)
		}
	}
	plan = inOrder(graph, plan)
	return q.launch(ctx, launch, func(pgx.Tx) ([]PlannedRun, error) { return plan, nil })
}

// define finds what a run in the ledger means in a config that may have changed since.
func define(graph *assets.Graph, key assets.Key, partitionKey string) (*assets.Asset, assets.Partition, error) {
	asset, known := graph.Asset(key)
	switch {
	case !known:
		return nil, assets.Partition{}, fmt.Errorf("the config has no definition of %s", key)
	case asset.Partitions == nil && partitionKey == "":
		return asset, assets.Partition{}, nil
	case asset.Partitions != nil:
		if partition, exists := asset.Partitions.ByKey(partitionKey); exists {
			return asset, partition, nil
		}
	}
	return nil, assets.Partition{}, fmt.Errorf("the partitions of %s in the config differ from those that it was launched with", key)
}
