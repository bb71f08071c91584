package warehouse

import (
	"cmp"
	"context"
	"fmt"

	"github.com/millrace-dev/millrace/materialize/columnar"
)

// merge writes only what differs. It compares values, not stored hashes, so a
// row that was edited or deleted by hand is put right too.
func (p *publication) merge(ctx context.Context) error {
	if p.stage.Rows[0] == 0 {
		return nil
	}
	if p.Mode.Strategy == InsertOnly {
		return p.insertUnseen(ctx)
	}
	for _, query := range p.doomedRows() {
		if err := p.deleteStored(ctx, query); err != nil {
			return err
		}
	}
	if err := p.unstageFlagged(ctx); err != nil {
		return err
	}
	if err := execAll(ctx, p.tx, p.findDifferences()...); err != nil {
		return err
	}
	return p.writeDifferences(ctx)
}

// storedMatch is the lateral subquery for the stored rows with the key of staged row s.
func (p *publication) storedMatch(columns string) string {
	return lookUp(p.root().target, columns, matching(p.keyColumns()))
}

func (p *publication) insertUnseen(ctx context.Context) error {
	if err := p.unstageFlagged(ctx); err != nil {
		return err
	}
	before := p.unstaged
	if err := p.unstageWhere(ctx, "exists(select from "+p.storedMatch("1")+")"); err != nil {
		return err
	}
	p.result.Unchanged = p.unstaged - before
	return p.insertAll(ctx)
}

// sliceColumns divide the table into slices, each of which a load that touches it holds whole.
func (p *publication) sliceColumns() []string {
	if names := p.MergeKeyNames(); len(names) > 0 || !p.KeepsHistory() || !p.Partial {
		return p.columnsNamed(names)
	}
	return p.columnsNamed(p.PrimaryKeyNames())
}

// inStagedSlices is a relation of the stored rows that lie in a slice that some staged row is in.
func (p *publication) inStagedSlices(columns []string, condition string) string {
	slice := p.sliceColumns()
	return fmt.Sprintf("(select t.* from (select distinct %s from %s) s, %s)", list(slice), p.root().staged,
		lookUp(p.root().target, each(columns, "t.%s", ", "), matching(slice)+" and "+condition))
}

// notStaged is a query for the ctids of those stored rows that no staged row, flagged ones aside, agrees with on the columns.
// A full join cannot be planned as a nested loop, whatever the statistics say.
func (p *publication) notStaged(stored string, columns []string) string {
	return fmt.Sprintf("select t.ctid from %s t full join (select ctid, %s from %s s where not %s) s on %s where s.ctid is null",
		stored, list(columns), p.root().staged, "("+cmp.Or(p.flaggedCondition(), "false")+")", matching(columns))
}

// doomedRows gives queries for the stored rows that this load removes.
func (p *publication) doomedRows() []string {
	root, key := p.root(), p.keyColumns()
	var queries []string
	if flagged := p.flaggedCondition(); flagged != "" {
		queries = append(queries, fmt.Sprintf("select t.ctid from %s s, %s where %s", root.staged, p.storedMatch("1"), flagged))
	}
	if len(p.sliceColumns()) > 0 {
		queries = append(queries, p.notStaged(p.inStagedSlices(key, "true"), key))
	}
	if p.keysMayRepeat {
		queries = append(queries, fmt.Sprintf("select t.ctid from %s s, lateral (select ctid from %s t where %s order by %s desc, ctid desc offset 1) t",
			root.staged, root.target, matching(key), quote(columnar.LoadID)))
	}
	return queries
}

// findDifferences fills two temporary tables with the ctids of the rows that differ, stored and staged.
// A root row counts as changed when only its nested rows are, so that its _dlt_load_id says so.
func (p *publication) findDifferences() []string {
	root := p.root()
	compared := storedNames(root.Table, columnar.LoadID)
	differs, touched := "t.ctid is null or "+differing(compared), ""
	var statements []string
	if len(p.nested()) > 0 {
		statements = append(statements, `create temporary table nested_changes (nested int, stored tid, staged tid, root text collate "C") on commit drop`)
		differs += " or n.root is not null"
		touched = "left join (select distinct root from pg_temp.nested_changes) n on n.root = s._dlt_id"
	}
	for _, t := range p.nested() {
		statements = append(statements, p.findNestedDifferences(t))
	}
	return append(statements, fmt.Sprintf(`
		create temporary table changes on commit drop as
		select t.ctid as stored, s.ctid as staged, nullif(t._dlt_id, s._dlt_id) as _dlt_id from %s s left join %s t on %s %s where %s`,
		root.staged, root.target, matching(p.keyColumns()), touched, differs))
}

// Nested ids follow from the root's id and the place in the list, so equal ids mean the same place.
func (p *publication) findNestedDifferences(t *table) string {
	compared := storedNames(t.Table)
	stored := fmt.Sprintf("(select t.* from %s s, %s) t", p.root().staged, lookUp(t.target, each(compared, "t.%s", ", "), "t._dlt_root_id = s._dlt_id"))
	if !p.stage.has(t.index) {
		return fmt.Sprintf("insert into pg_temp.nested_changes select %d, t.ctid, null, t._dlt_root_id from %s", t.index, stored)
	}
	return fmt.Sprintf(`
		insert into pg_temp.nested_changes select %d, t.ctid, s.ctid, coalesce(t._dlt_root_id, s._dlt_root_id)
		from %s full join %s s on t._dlt_id = s._dlt_id where %s`,
		t.index, stored, t.staged, differing(storedNames(t.Table, columnar.RootID, columnar.ParentID, columnar.ListIndex)))
}

func (p *publication) writeDifferences(ctx context.Context) error {
	root := p.root()
	var toUpdate int64
	if err := p.tx.QueryRow(ctx, "select count(stored), count(*) - count(stored) from pg_temp.changes").Scan(&toUpdate, &p.result.Inserted); err != nil {
		return err
	}
	p.result.Unchanged = p.stage.Rows[0] - p.unstaged - toUpdate - p.result.Inserted
	if toUpdate+p.result.Inserted == 0 {
		return nil
	}
	var deletes, inserts []string
	for _, t := range p.nested() {
		changed := func(column string) string {
			return among(fmt.Sprintf("select %[1]s from pg_temp.nested_changes where nested = %[2]d and %[1]s is not null", column, t.index))
		}
		// A root that another write mode or key stored has another id, and so have all its nested rows.
		deletes = append(deletes, "delete from "+t.target+" where "+changed("stored"), t.deleteUnder("(select _dlt_id from pg_temp.changes where _dlt_id is not null)"))
		if p.stage.has(t.index) {
			inserts = append(inserts, t.insert(changed("staged")))
		}
	}
	if err := execAll(ctx, p.tx, deletes...); err != nil {
		return err
	}
	// An update keeps the values of columns that users added.
	var err error
	p.result.Updated, err = execCount(ctx, p.tx, fmt.Sprintf("update %s t set %s from pg_temp.changes c join %s s on s.ctid = c.staged where t.ctid = c.stored",
		root.target, each(storedNames(root.Table), "%[1]s = s.%[1]s", ", "), root.staged))
	if err != nil {
		return err
	}
	if p.result.Updated != toUpdate {
		return startOver("someone else changed its rows while it was writing them")
	}
	return execAll(ctx, p.tx, append([]string{root.insert(among("select staged from pg_temp.changes where stored is null"))}, inserts...)...)
}
