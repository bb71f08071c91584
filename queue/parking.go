package queue

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/millrace-dev/millrace/assets"
)

const (
	// parkAfter is how many heartbeats in a row must find a run waiting for its API.
	parkAfter = 3
	// parkedPerSlot bounds the parked runs, and so the memory that they hold.
	parkedPerSlot = 8
)

// park picks the attempts that go on without a slot, so that runs which only wait
// for one API cannot keep another's from starting. A parked attempt stays so to its end.
func (w *Worker) park(attempts []*attempt) (parked []assets.RunID) {
	for _, a := range attempts {
		if a.parked {
			parked = append(parked, a.id)
		}
	}
	for _, a := range attempts {
		if a.beatsWaiting++; a.progress().Waiting == "" || a.postgresAway.Load() > 0 {
			a.beatsWaiting = 0
		}
		if !a.parked && a.beatsWaiting >= parkAfter && len(parked) < parkedPerSlot*w.options.Concurrency {
			a.parked, parked = true, append(parked, a.id)
			a.yieldSlot()
		}
	}
	return parked
}

// watchedLimiter is one attempt's view of the worker's limiter. It knows whether the attempt is held up.
type watchedLimiter struct {
	assets.RateLimiter
	heldUp atomic.Int32
}

// Wait implements assets.RateLimiter.
func (l *watchedLimiter) Wait(ctx context.Context, host string, rate assets.Rate) error {
	// Anything shorter may be no more than the way to Redis and back.
	const noticeable = 20 * time.Millisecond
	notice := time.AfterFunc(noticeable, func() { l.heldUp.Add(1) })
	defer func() {
		if !notice.Stop() {
			l.heldUp.Add(-1)
		}
	}()
	return l.RateLimiter.Wait(ctx, host, rate)
}
