package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/millrace-dev/millrace/materialize/columnar"
	"github.com/millrace-dev/millrace/materialize/jsonpath"
	"github.com/millrace-dev/millrace/materialize/rawjson"
	"github.com/millrace-dev/millrace/materialize/rest"
)

// Each list is in order of preference, spelt as normalised.
var (
	keyFields    = []string{"id", "_id", "uuid", "guid", "gid", "key", "slug", "sku", "code", "number", "url"}
	cursorFields = []string{
		"updated_at", "modified_at", "last_modified", "last_updated", "updated", "modified", "updated_on", "update_time",
		"last_modified_at", "last_updated_at", "last_modified_date", "date_modified", "last_edited_time",
	}
	sinceParams  = []string{"updated_since", "updated_after", "modified_since", "modified_after", "updated_at_min", "since"}
	offsetParams = []string{"offset", "skip", "start_at", "start_index"}
	limitParams  = []string{"limit", "per_page", "page_size", "max_results", "take", "top"}
	cursorParams = []string{"cursor", "page_token", "next_token", "continuation_token", "start_cursor", "starting_after", "after"}
	pageParams   = []string{"page", "page_number"}
	totalFields  = []string{"total", "total_count", "total_results", "total_items", "count"}
)

// named finds the first of wanted among names, however those are spelt.
func named(names, wanted []string) (string, bool) {
	for _, want := range wanted {
		if at := slices.IndexFunc(names, func(name string) bool { return columnar.Normalize(name) == want }); at >= 0 {
			return names[at], true
		}
	}
	return "", false
}

func (d *Draft) paramNames() []string { return slices.Sorted(maps.Keys(d.Params)) }

// object is a JSON object's fields that hold a string or a number, as text.
type object map[string]string

func scalars(text []byte) object {
	var parsed rawjson.Object
	_ = parsed.Parse(text) // The client has checked it.
	fields := object{}
	for _, field := range parsed.Fields {
		if kind := rawjson.Kind(field.Value); kind == jx.String || kind == jx.Number {
			fields[string(field.Name)] = jsonpath.Text(field.Value)
		}
	}
	return fields
}

func (o object) names() []string { return slices.Sorted(maps.Keys(o)) }

// steadyFields lists the fields that every row has, and with unique only those that no two rows share.
func steadyFields(rows []object, unique bool) []string {
	if len(rows) == 0 {
		return nil
	}
	return slices.DeleteFunc(rows[0].names(), func(name string) bool {
		seen := map[string]bool{}
		return slices.ContainsFunc(rows, func(row object) bool {
			unfit := row[name] == "" || unique && seen[row[name]]
			seen[row[name]] = true
			return unfit
		})
	})
}

func (d *Draft) guessKey(rows []object) {
	name := columnar.Normalize(d.Name)
	d.Key, _ = named(steadyFields(rows, true), slices.Insert(slices.Clone(keyFields), 2, strings.TrimSuffix(name, "s")+"_id"))
	d.Guesses.Key = "none found, so each run replaces the table"
	if d.Key != "" {
		d.Guesses.Key = fmt.Sprintf("%q, a guess: it is set and distinct in every row seen", d.Key)
	}
}

func (d *Draft) guessCursor(rows []object) {
	field, found := named(steadyFields(rows, false), cursorFields)
	if !found || d.Key == "" {
		d.Guesses.Cursor = "none, so each run reads everything"
		return
	}
	d.Cursor = &Cursor{Path: field}
	d.Guesses.Cursor = fmt.Sprintf("%q, a guess from its name; runs read everything until a parameter sends it to the API", field)
	if param, found := named(d.paramNames(), sinceParams); found {
		d.Cursor.Param, d.Cursor.Initial = param, d.Params.Get(param)
		d.Params.Set(param, "{incremental.start_value}")
		d.Guesses.Cursor = fmt.Sprintf("%q, a guess from its name, sent as %q", field, param)
	}
}

// guessPaginator goes on where detection ends: offsets and page numbers show only by their names.
func (d *Draft) guessPaginator(body object, rowCount int) {
	reason := "found in the response"
	if d.Paginator.Type == rest.SinglePage {
		d.Paginator, reason = d.paginatorByNames(body, rowCount), "a guess from the names of parameters and fields"
	}
	p := d.Paginator
	if p == nil {
		d.Guesses.Paginator = "none found, so one page is read. Check that against the API's documentation"
		return
	}
	d.Guesses.Paginator = p.Type + ", " + reason
	// The paginator sends these itself, from the first page on.
	switch p.Type {
	case rest.Offset:
		d.Params.Del(cmp.Or(p.OffsetParam, "offset"))
		d.Params.Del(cmp.Or(p.LimitParam, "limit"))
	case rest.PageNumber:
		d.Params.Del(cmp.Or(p.PageParam, "page"))
	case rest.Cursor:
		param, _ := named(d.paramNames(), cursorParams)
		p.CursorParam = cmp.Or(param, p.CursorParam, "cursor")
		d.Params.Del(p.CursorParam)
		d.Guesses.Paginator += fmt.Sprintf("; that it is sent back as %q is a guess", p.CursorParam)
	}
}

func (d *Draft) paginatorByNames(body object, rowCount int) *rest.Paginator {
	names := append(d.paramNames(), body.names()...)
	totalField, _ := named(body.names(), totalFields)
	total, _ := strconv.Atoi(body[totalField])
	if total <= rowCount {
		// It may count only this page.
		totalField = ""
	}
	offsetParam, byOffset := named(names, offsetParams)
	if pageParam, byPage := named(names, pageParams); byPage && !byOffset {
		return &rest.Paginator{Type: rest.PageNumber, PageParam: pageParam, TotalPath: new("")}
	}
	if !byOffset && totalField == "" {
		return nil
	}
	limitParam, _ := named(names, limitParams)
	return &rest.Paginator{Type: rest.Offset, Limit: int64(max(rowCount, 100)), OffsetParam: offsetParam, LimitParam: limitParam, TotalPath: &totalField}
}
