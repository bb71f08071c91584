package queue

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/millrace-dev/millrace/assets"
)

// maxEvents is the most events that one attempt records.
const maxEvents = 1000

// insertEvents adds the JSON events $2 to run $1.
const insertEvents = `insert into millrace.events (run_id, at, level, message)
	select $1::bigint, at, level, message from json_to_recordset($2::json) as event (at timestamptz, level text, message text)`

// journal holds an attempt's events until a heartbeat or the attempt's end carries them to the ledger.
type journal struct {
	mu      sync.Mutex
	pending []Event
	count   int
}

func (j *journal) add(event assets.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch j.count++; {
	case j.count > maxEvents:
		return
	case j.count == maxEvents:
		event = assets.Event{Level: assets.Warning, Message: fmt.Sprintf("an attempt records at most %d events; the rest are left out", maxEvents)}
	}
	j.pending = append(j.pending, Event{At: time.Now(), Level: cmp.Or(event.Level, assets.Info), Message: storable(event.Message)})
}

// take removes the pending events. Whoever fails to record them calls putBack.
func (j *journal) take() (events []Event, putBack func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	events, j.pending = j.pending, nil
	return events, func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.pending = append(events, j.pending...)
	}
}
