package assets

import "context"

// Inspector describes what an asset has stored.
type Inspector interface {
	// Inspect reads up to sampleRows rows of each table. An asset that never ran has none.
	Inspect(ctx context.Context, key Key, sampleRows int) (Inspection, error)
}

// Inspection is an asset's tables, the root first, and its cursors.
type Inspection struct {
	Tables []Table `json:"tables"`
	// Cursors holds the first few; CursorCount counts them all.
	Cursors     []Cursor `json:"cursors"`
	CursorCount int64    `json:"cursor_count"`
}

// Table describes one stored table.
type Table struct {
	Name    TableName `json:"name"`
	Columns []Column  `json:"columns"`
	// Rows is Postgres's estimate when Estimated is set: large tables are not counted.
	Rows      int64 `json:"rows"`
	Estimated bool  `json:"estimated,omitempty"`
	// Sample has a cell per column, as text cut to a readable length. Nil is NULL.
	Sample [][]*string `json:"sample,omitempty"`
}

// Column describes one column of a stored table.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Field is the API's own name for it, if it came from the API.
	Field       string `json:"field,omitempty"`
	Description string `json:"description,omitempty"`
}

// Cursor is where an incremental asset goes on from.
type Cursor struct {
	// Scope names the parent row, fan_out value or partition. It is empty for a plain asset.
	Scope string `json:"scope,omitempty"`
	Value string `json:"value"`
}
