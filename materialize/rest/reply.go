package rest

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/go-faster/jx"
	"github.com/zeebo/xxh3"

	"github.com/millrace-dev/millrace/materialize/jsonpath"
	"github.com/millrace-dev/millrace/materialize/rawjson"
)

// reply is a successful response, split into its rows and the rest.
type reply struct {
	*Response
	rows [][]byte
	// count is how many items the server put on the page, which a selector may
	// filter or multiply. It is uncounted if the one row holds no list to count.
	count int
	// hash tells one page's rows from another's, in whatever order they come.
	hash uint64
	// envelope is the body, with its list of rows emptied where that saves time.
	envelope []byte
	// stem leads to the rows. wrapped is set if the one row is itself a page of rows.
	stem    []string
	wrapped bool
	// null is set if the selector found null.
	null bool
}

const uncounted = -1

var jsonLines = regexp.MustCompile(`(?i)^[^;]*(nd-?json|ldjson|jsonl\b|json-?lines|stream\+json)`)

// read splits a response. All of it is checked to be JSON within the depth limit.
func (r *Reader) read(response *Response) (p *reply, err error) {
	switch {
	case response.Status == http.StatusNoContent || response.Status == http.StatusResetContent:
		return &reply{Response: response}, nil
	case jsonLines.MatchString(response.Header.Get("Content-Type")):
		p, err = r.readLines(response.Body)
	default:
		p, err = r.readDocument(response.Body)
	}
	if err != nil {
		return nil, err
	}
	p.Response = response
	for _, row := range p.rows {
		p.hash += xxh3.Hash(row)
	}
	return p, nil
}

func (r *Reader) readDocument(body []byte) (*reply, error) {
	s := r.selector.Load()
	if s == nil {
		if err := r.checkJSON(body); err != nil {
			return nil, err
		}
		if err := r.checkErrorPath(&reply{envelope: body}, body); err != nil {
			return nil, err
		}
		var err error
		if s, err = r.detectSelector(body); err != nil {
			return nil, err
		}
	}
	return r.split(body, s)
}

// readLines makes each line a row, or applies the configured selector to each.
func (r *Reader) readLines(body []byte) (*reply, error) {
	s := &selector{path: jsonpath.Of()}
	if r.endpoint.DataSelector != "" {
		s = r.selector.Load()
	}
	whole, all := len(s.path.Stem()) == 0 && (s.path.Singular() || s.path.Spreads()), &reply{}
	for line := range bytes.Lines(body) {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		if whole {
			if err := errors.Join(r.checkJSON(line), r.checkErrorPath(&reply{envelope: line}, line)); err != nil {
				return nil, err
			}
			all.rows = append(all.rows, line)
			continue
		}
		p, err := r.split(line, s)
		if err != nil {
			return nil, err
		}
		all.rows = append(all.rows, p.rows...)
	}
	all.count = len(all.rows)
	return all, nil
}

// split validates body and finds its rows, in one pass.
func (r *Reader) split(body []byte, s *selector) (*reply, error) {
	p := &reply{envelope: body}
	if s.path == nil {
		return p, nil
	}
	p.stem = s.path.Stem()
	singular, listed := s.path.Singular(), false
	take := func(d *jx.Decoder) error {
		row, err := jsonpath.Next(d)
		p.rows = append(p.rows, row)
		return err
	}
	trail, err := s.path.Scan(body, func(d *jx.Decoder) error {
		if listed = singular && d.Next() == jx.Array; listed {
			return d.Arr(take)
		}
		return take(d)
	})
	if err != nil {
		return nil, r.notJSON(body, err)
	}
	if listed {
		err = p.cutRowsOut(body, r.config.MaxDepth)
	} else {
		err = checkDepth(body, 0, r.config.MaxDepth)
	}
	if err == nil {
		err = r.checkErrorPath(p, body)
	}
	switch {
	case err != nil:
		return nil, err
	case listed:
		p.count = len(p.rows)
	case len(p.rows) == 0 && !trail.Hollow, s.detected == rootList && rawjson.Kind(body) != jx.Null:
		return nil, s.noMatch(body)
	default:
		p.arrange(s.path, trail)
	}
	return p, r.checkUnaskedErrors(p)
}

// arrange turns matches into rows. As in dlt, several matches are a row each, and
// a single one is a list of rows, null for none, or else one row.
func (p *reply) arrange(path *jsonpath.Path, trail jsonpath.Trail) {
	if len(p.rows) == 1 {
		switch only := p.rows[0]; rawjson.Kind(only) {
		case jx.Null:
			p.rows, p.null = nil, true
		case jx.Array:
			// The rows of data[*] may be lists, and a page may hold just one.
			if items := itemsOf(only); !path.Spreads() || len(items) == 0 || rawjson.Kind(items[0]) == jx.Object {
				p.rows = items
			}
		case jx.Object:
			if trail.Items == 0 {
				p.count, p.wrapped = lookInside(only)
				return
			}
		}
	}
	if p.count = trail.Items; p.count == 0 {
		p.count = len(p.rows)
	}
}

// cutRowsOut checks the depth of a body whose rows are one list, and makes its envelope.
func (p *reply) cutRowsOut(body []byte, maxDepth int) error {
	if len(p.rows) == 0 {
		return checkDepth(body, 0, maxDepth)
	}
	last := p.rows[len(p.rows)-1]
	before, after := body[:jsonpath.Offset(body, p.rows[0])], body[jsonpath.Offset(body, last)+len(last):]
	if len(before)+len(after) > len(body)/2 {
		return checkDepth(body, 0, maxDepth)
	}
	p.envelope = slices.Concat(before, after)
	_, open := nesting(before)
	for _, row := range p.rows {
		if err := checkDepth(row, open, maxDepth); err != nil {
			return err
		}
	}
	return checkDepth(p.envelope, 0, maxDepth)
}

// checkDepth checks a value that lies inside open lists and objects.
func checkDepth(value []byte, open, limit int) error {
	// Nearly every row is too short, or has too few brackets, to need a look.
	if open+len(value)/2 <= limit || open+bytes.Count(value, []byte("{"))+bytes.Count(value, []byte("[")) <= limit {
		return nil
	}
	if deepest, _ := nesting(value); open+deepest > limit {
		return fmt.Errorf("the JSON is nested past the depth limit of %d: raise client.max_json_depth if it is meant to be", limit)
	}
	return nil
}

// nesting returns the greatest depth in text, and the depth at its end.
func nesting(text []byte) (deepest, open int) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{', '[':
			open++
			deepest = max(deepest, open)
		case '}', ']':
			open--
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		}
	}
	return deepest, open
}

func (r *Reader) checkJSON(body []byte) error {
	if _, err := jsonpath.Of().Scan(body, (*jx.Decoder).Skip); err != nil {
		return r.notJSON(body, err)
	}
	return checkDepth(body, 0, r.config.MaxDepth)
}

func (r *Reader) notJSON(body []byte, err error) error {
	if kind := rawjson.Kind(body); kind == jx.Array || kind == jx.Object {
		// The tokenizer has a depth limit of its own.
		if deepest, _ := nesting(body); deepest > r.config.MaxDepth {
			return checkDepth(body, deepest, r.config.MaxDepth)
		}
	}
	if jx.Valid(body) {
		return err
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	if len(bytes.TrimSpace(body)) == 0 {
		err = errors.New("it is empty")
	}
	return garbled{fmt.Errorf("the reply is not JSON (%w)", err)}
}

// find looks a path up, in the envelope unless it leads into the rows.
func (p *reply) find(path *jsonpath.Path) ([]byte, bool) { return p.findIn(p.Body, path) }

func (p *reply) findIn(body []byte, path *jsonpath.Path) ([]byte, bool) {
	if stem := path.Stem(); len(stem) >= len(p.stem) && slices.Equal(stem[:len(p.stem)], p.stem) && p.envelope != nil {
		return path.First(body)
	}
	return path.First(p.envelope)
}

func (r *Reader) checkErrorPath(p *reply, body []byte) error {
	if r.errorPath == nil {
		return nil
	}
	var found [][]byte
	if !r.errorPath.Singular() {
		found = r.errorPath.All(body)
	} else if value, ok := p.findIn(body, r.errorPath); ok {
		found = [][]byte{value}
	}
	for _, value := range found {
		if !isEmpty(value) {
			return fmt.Errorf("the reply has an error at %s: %s", r.errorPath, r.excerpt(value))
		}
	}
	return nil
}

var errorsKey, errorKey = jsonpath.Of("errors"), jsonpath.Of("error")

// checkUnaskedErrors keeps a GraphQL-style failure from passing as an empty table
// when there is no error_path to say what a failure looks like.
func (r *Reader) checkUnaskedErrors(p *reply) error {
	if r.errorPath != nil || len(p.stem) == 0 || p.stem[0] == "errors" {
		return nil
	}
	value, _ := errorsKey.First(p.envelope)
	if rawjson.Kind(value) != jx.Array {
		value = nil
	}
	if isEmpty(value) && p.null {
		value, _ = errorKey.First(p.envelope)
	}
	switch {
	case isEmpty(value) || rawjson.Kind(value) == jx.Number:
	case len(p.rows) == 0:
		return fmt.Errorf("the reply has no rows, and reports %s; if that is no failure, give it a response action, or set error_path to where failures are",
			r.excerpt(value))
	default:
		r.warn("a reply has errors beside its rows; set error_path to fail on them: %s", r.excerpt(value))
	}
	return nil
}

// isEmpty reports whether a value is missing, null, false, or an empty string, list or object.
func isEmpty(value []byte) bool {
	switch rawjson.Kind(value) {
	case jx.Number:
		return false
	case jx.Bool:
		return value[0] == 'f'
	case jx.String:
		return len(value) == len(`""`)
	case jx.Array, jx.Object:
		return len(bytes.TrimSpace(value[1:len(value)-1])) == 0
	default:
		return true
	}
}
