package assets

import "time"

// Period is the length of a partition.
type Period string

// The periods that partitions may have.
const (
	Hour  Period = "hour"
	Day   Period = "day"
	Week  Period = "week"
	Month Period = "month"
)

// Partitions cuts an asset's time into equal periods from Start.
type Partitions struct {
	Every Period    `json:"every"`
	Start time.Time `json:"start"`
	// Lookback is how many partitions before the latest complete one a plain launch also runs.
	Lookback int `json:"lookback,omitempty"`
}

// Partition is one period, from Start up to but not including End.
type Partition struct {
	// Key is the start as text, which sorts in time order.
	Key   string    `json:"key"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}
