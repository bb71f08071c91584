package warehouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/millrace-dev/millrace/materialize/columnar"
)

// mergeHistory is scd2: it closes the active versions that the load lacks, and adds those that are new.
func (p *publication) mergeHistory(ctx context.Context) error {
	root, version := p.root(), p.versionColumns()
	if version == nil && p.stage.Rows[0] > 0 {
		return fmt.Errorf("row_version_column_name is %q, but no row has that field", p.Mode.RowVersionColumnName)
	}
	if err := execAll(ctx, p.tx, p.stage.create(0)...); err != nil {
		return err
	}
	if err := p.closeVersions(ctx, version); err != nil || p.stage.Rows[0] == 0 {
		return err
	}
	if err := p.unstageFlagged(ctx); err != nil {
		return err
	}
	// A version that comes back shares the nested rows that it had before.
	const newVersions = "pg_temp.new_versions"
	statements := []string{fmt.Sprintf(`create temporary table new_versions on commit drop as select s.ctid as staged, s._dlt_id from %s s where not exists(select from %s)`,
		root.staged, lookUp(root.target, "1", matching(version)+" and "+p.activeCondition()))}
	for _, t := range p.stagedTables()[1:] {
		statements = append(statements, t.insert(fmt.Sprintf("s._dlt_root_id in (select s._dlt_id from %s s where not exists(select from %s))",
			newVersions, lookUp(t.target, "1", "t._dlt_root_id = s._dlt_id"))))
	}
	err := execAll(ctx, p.tx, statements...)
	if err == nil {
		p.result.Inserted, err = execCount(ctx, p.tx, root.insert(among("select staged from "+newVersions)))
	}
	p.result.Unchanged = p.stage.Rows[0] - p.unstaged - p.result.Inserted
	return err
}

func (p *publication) closeVersions(ctx context.Context, version []string) (err error) {
	if version == nil {
		version = []string{columnar.ID}
	}
	active := fmt.Sprintf("(select ctid, %s from %s t where %s)", list(version), p.root().target, p.activeCondition())
	if len(p.MergeKeyNames()) > 0 || p.Partial {
		if p.stage.Rows[0] == 0 {
			return nil
		}
		active = p.inStagedSlices(version, p.activeCondition())
	}
	_, validTo := p.validityColumns()
	p.result.Updated, err = execCount(ctx, p.tx, fmt.Sprintf("update %s set %s = %s where %s",
		p.root().target, quote(validTo), literal(p.boundary(p.stage.loadIdentity)), among(p.notStaged(active, version))))
	return err
}

// versionColumns tell one version of a row from another. An API's own version
// column may repeat between rows, so the keys go with it.
func (p *publication) versionColumns() []string {
	name := p.Mode.RowVersionColumnName
	if name == "" || name == columnar.ID {
		return []string{columnar.ID}
	}
	columns := p.columnsNamed(slices.Concat([]string{name}, p.PrimaryKeyNames(), p.MergeKeyNames()))
	slices.Sort(columns)
	return slices.Compact(columns)
}

// activeCondition is true of a stored row, as t, that is a current version in this partition.
func (p *publication) activeCondition() string {
	_, validTo := p.validityColumns()
	condition := "t." + quote(validTo) + " is null"
	if until := p.activeUntil(); until != "" {
		condition = fmt.Sprintf("(%s or t.%s = %s)", condition, quote(validTo), literal(until))
	}
	if p.Partition != "" {
		condition += fmt.Sprintf(" and t.%s = %s", quote(columnar.Partition), literal(p.Partition))
	}
	return condition
}

// boundary is when this load's versions begin, and those it closes end.
func (s *Spec) boundary(load loadIdentity) string {
	return cmp.Or(inUTC(s.Mode.BoundaryTimestamp), load.Started.Format(microsecondLayout))
}

// activeUntil is the end of an active version, or empty for NULL.
func (s *Spec) activeUntil() string { return inUTC(s.Mode.ActiveRecordTimestamp) }

const microsecondLayout = "2006-01-02T15:04:05.999999Z"

func inUTC(text string) string {
	instant, ok := columnar.ParseInstant([]byte(text))
	if !ok {
		return ""
	}
	return instant.Time().In(time.UTC).Format(microsecondLayout)
}
