// Package queuetest fills a ledger with history, for benchmarks and tests.
package queuetest

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/millrace-dev/millrace/assets"
)

// Seed writes that many finished runs into an empty, migrated ledger, with their
// launches, events and summaries. They go round the graph's assets, one launch a
// round and one run a second up to now. One in fifty has failed.
func Seed(ctx context.Context, pool *pgxpool.Pool, graph *assets.Graph, runs int) error {
	if graph.Len() == 0 {
		return errors.New("seeding needs at least one asset")
	}
	var keys, hashes, tables []string
	for _, asset := range graph.Topological() {
		keys, hashes, tables = append(keys, string(asset.Key)), append(hashes, asset.Hash), append(tables, asset.Table.String())
	}
	err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, seedRuns, keys, hashes, tables, len(keys), runs); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, seedTheRest)
		return err
	})
	if err != nil {
		return err
	}
	_, err = pool.Exec(ctx, "vacuum analyze millrace.runs, millrace.launches, millrace.events, millrace.assets")
	return err
}

const seedRuns = `
insert into millrace.runs (id, launch_id, launches, launched_by, asset, partition, full_refresh, state, queue, lane, attempt, worker,
	hash, table_name, queued_at, started_at, finished_at, progress, new_data, outcome, error)
select id, round + 1, array[round + 1], 'seed', key, '', false, case when failed then 'failed' else 'succeeded' end, 'fleet', '', 1, 'seed',
	hash, table_name, at, at, at + (200 + id % 700) * interval '1 ms', progress, not failed,
	case when not failed then json_build_object('result', progress || jsonb_build_object('inserted', rows, 'new_data', true)) end,
	case when failed then 'the API answered HTTP 500' else '' end
from generate_series(0, $5::integer / $4::integer) as round,
	unnest($1::text[], $2::text[], $3::text[]) with ordinality as asset (key, hash, table_name, place),
	lateral (select round * $4::bigint + place as id) numbered,
	lateral (select (place + round) % 50 = 0 as failed, 100 + id * 37 % 900 as rows, now() - ($5 - id + 1) * interval '1 s' as at) facts,
	jsonb_build_object('pages', 1, 'rows', rows, 'requests', 1, 'bytes', rows * 300) as progress
where id <= $5 order by id`

const seedTheRest = `
insert into millrace.launches (id, selection, full_refresh, range_from, range_to, priority, launched_by, run_ids,
	total, succeeded, failed, created_at, updated_at)
select launch_id, '*', false, '', '', 'interactive', 'seed', array_agg(id order by id), count(*),
	count(*) filter (where state = 'succeeded'), count(*) filter (where state = 'failed'), min(queued_at), max(finished_at)
from millrace.runs group by launch_id;

insert into millrace.events (run_id, at, level, message)
select id, finished_at, case state when 'failed' then 'error' else 'info' end, state from millrace.runs;

insert into millrace.assets (key, table_name, hash, last_run, last_state, error_run, error, error_at,
	started_at, succeeded_at, changed_at, last_rows, succeeded, failed, rows, requests)
select asset, max(table_name), max(hash), max(id), (array_agg(state order by id desc))[1],
	coalesce(max(id) filter (where not new_data), 0), max(error), max(finished_at) filter (where not new_data),
	max(started_at) filter (where new_data), max(finished_at) filter (where new_data), max(finished_at) filter (where new_data),
	(array_agg((progress->'rows')::bigint order by id desc))[1],
	count(*) filter (where new_data), count(*) filter (where not new_data), sum((progress->'rows')::bigint), count(*)
from millrace.runs group by asset;

select setval('millrace.runs_id_seq', max(id)), setval('millrace.launches_id_seq', max(launch_id)) from millrace.runs`
