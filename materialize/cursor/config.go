// Package cursor owns incremental loading: where a run starts, which rows it
// keeps, and where the next run goes on from.
package cursor

import "encoding/json"

// Config is dlt's incremental, less start_param and end_param, which are placeholders by now.
// Empty fields have dlt's defaults.
type Config struct {
	CursorPath string
	// InitialValue and EndValue are JSON strings or numbers, or nil.
	InitialValue, EndValue json.RawMessage
	// LastValueFunc is max or min.
	LastValueFunc string
	// RangeStart and RangeEnd are open or closed.
	RangeStart, RangeEnd string
	// Lag is in seconds for times, days for dates, and units for numbers.
	Lag float64
	// RowOrder is asc or desc.
	RowOrder string
	// OnCursorValueMissing is raise, include or exclude.
	OnCursorValueMissing string
	// PrimaryKey tells rows at the boundary apart. Nil means the resource's key;
	// empty and not nil turns that off.
	PrimaryKey []string
	// Format (unix, unix_ms or strftime) and Timezone spell the value that is sent.
	Format, Timezone string
	// Convert, if set, alters the value that is sent.
	Convert func(value json.RawMessage) (json.RawMessage, error) `json:"-"`
}
