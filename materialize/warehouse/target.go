package warehouse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/materialize/columnar"
)

const (
	defaultMaxNesting = 1000
	defaultMaxTables  = 1000
)

// Target is one run's destination.
type Target struct {
	Spec
	Key assets.Key
	// Partition is the partition's key, or empty.
	Partition   string
	FullRefresh bool
	// Partial is set if the asset has a cursor, so that a run may leave rows out because they are old.
	Partial bool
	// ManyVisits is set if the source may be read more than once.
	ManyVisits bool
	// FanOutFields are the fields that tell fan_out values apart, and FanOutValues how many there are.
	FanOutFields []string
	FanOutValues int
	// Volatile are the fields that differ between runs even when the API's row does not.
	Volatile []string
}

// Position orders the rows of a load, whatever order they arrive in: by visit, then within it.
// Visits go through the fan_out values in turn.
func Position(visit int, row int64) int64 { return int64(visit)<<visitShift | row }

const visitShift = 36

// HasTable reports whether rows are written at all.
func (s *Spec) HasTable() bool { return !s.Table.IsZero() && s.Mode.Disposition != Skip }

// Merges reports whether rows are matched with those stored.
func (s *Spec) Merges() bool { return s.Mode.Disposition == Merge }

// KeepsHistory reports whether the write mode is scd2.
func (s *Spec) KeepsHistory() bool { return s.Merges() && s.Mode.Strategy == SCD2 }

// Replaces reports whether the run's rows take the place of all stored ones, or of its partition's.
func (t *Target) Replaces() bool {
	return t.FullRefresh || t.Mode.Disposition == Replace || t.Partition != "" && !t.Merges()
}

// PrimaryKeyNames joins primary_key with the columns flagged so.
func (s *Spec) PrimaryKeyNames() []string {
	return s.flagged(s.PrimaryKey, func(hint columnar.Hint) bool { return hint.PrimaryKey })
}

// MergeKeyNames joins merge_key with the columns flagged so. Only delete-insert and scd2 have one.
func (s *Spec) MergeKeyNames() []string {
	if !s.Merges() || s.Mode.Strategy == Upsert || s.Mode.Strategy == InsertOnly {
		return nil
	}
	return s.flagged(s.MergeKey, func(hint columnar.Hint) bool { return hint.MergeKey })
}

// InMergeKey reports whether the field, named as in a hint or by a plain JSONPath, is part of the merge key.
func (s *Spec) InMergeKey(field string) bool {
	dotted := func(name string) string { return strings.ReplaceAll(strings.TrimPrefix(name, "$."), ".", "__") }
	return slices.ContainsFunc(s.MergeKeyNames(), func(name string) bool { return sameName(dotted(field))(dotted(name)) })
}

func (s *Spec) flagged(names []string, isFlagged func(columnar.Hint) bool) []string {
	names = slices.Clone(names)
	for _, hint := range s.Columns {
		if isFlagged(hint) && !slices.ContainsFunc(names, sameName(hint.Name)) {
			names = append(names, hint.Name)
		}
	}
	return names
}

func sameName(name string) func(string) bool {
	normalized := columnar.Normalize(name)
	return func(other string) bool { return columnar.Normalize(other) == normalized }
}

// hints gives one hint per column, with the keys flagged. Keys come first and
// in their own order, which row ids depend on.
func (s *Spec) hints() []columnar.Hint {
	rest := slices.Clone(s.Columns)
	var keys []columnar.Hint
	flag := func(name string) *columnar.Hint {
		named := func(hint columnar.Hint) bool { return sameName(name)(hint.Name) }
		if at := slices.IndexFunc(keys, named); at >= 0 {
			return &keys[at]
		}
		hint := columnar.Hint{}
		if at := slices.IndexFunc(rest, named); at >= 0 {
			hint, rest = rest[at], slices.Delete(rest, at, at+1)
		}
		hint.Name = name
		keys = append(keys, hint)
		return &keys[len(keys)-1]
	}
	for _, name := range s.PrimaryKeyNames() {
		flag(name).PrimaryKey = true
	}
	for _, name := range s.MergeKeyNames() {
		flag(name).MergeKey = true
	}
	return append(keys, rest...)
}

// validityColumns names scd2's two columns.
func (s *Spec) validityColumns() (from, to string) {
	if names := s.Mode.ValidityColumnNames; len(names) == 2 {
		return columnar.Normalize(names[0]), columnar.Normalize(names[1])
	}
	return columnar.ValidFrom, columnar.ValidTo
}

// shredOptions says how rows must be shredded for this write mode.
func (t *Target) shredOptions(batch loadIdentity) columnar.Options {
	options := columnar.Options{
		Hints: t.hints(), Contract: t.Contract, MaxNesting: defaultMaxNesting, MaxTables: cmp.Or(t.MaxTables, defaultMaxTables),
		Replaces: t.Replaces() && t.Partition == "", Seed: batch.Name, Volatile: t.Volatile, Positions: t.Merges() || t.ManyVisits,
		Constants: []columnar.Constant{{Name: columnar.LoadID, Type: columnar.Text, Value: batch.loadID()}},
	}
	if t.MaxNesting != nil {
		options.MaxNesting = *t.MaxNesting
	}
	if t.Partition != "" {
		options.Constants = append(options.Constants, columnar.Constant{Name: columnar.Partition, Type: columnar.Text, Value: t.Partition})
	}
	keyed := len(t.PrimaryKeyNames()) > 0
	switch {
	case t.KeepsHistory():
		from, to := t.validityColumns()
		options.Identity = columnar.ByContent
		options.Constants = append(options.Constants,
			columnar.Constant{Name: from, Type: columnar.Timestamp, Value: t.boundary(batch)},
			columnar.Constant{Name: to, Type: columnar.Timestamp, Value: t.activeUntil()})
	case t.Merges() && keyed:
		options.Identity = columnar.ByKey
	case t.Merges():
		options.Identity = columnar.ByContent
	}
	if t.Merges() && keyed && t.FanOutValues > 1 {
		options.DigestWithout = slices.Concat(t.FanOutFields, t.Volatile)
	}
	return options
}
