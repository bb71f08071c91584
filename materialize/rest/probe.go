package rest

import (
	"context"
	"net/http"
)

// Detection is what one response shows of an endpoint.
type Detection struct {
	// Selector is where the rows are. It is empty if the reply does not show it.
	Selector string
	// Paginator has only the settings that were found. Its type is SinglePage if none were.
	Paginator Paginator
	Rows      [][]byte
	Body      []byte
	Header    http.Header
}

// Probe makes the endpoint's request once, as it is, and detects its selector and paginator.
func (c *Client) Probe(ctx context.Context, endpoint Endpoint) (Detection, error) {
	r, err := NewReader(c.config, endpoint, c.options)
	if err != nil {
		return Detection{}, err
	}
	request, trusted, err := r.build(nil)
	if err != nil {
		return Detection{}, r.masked(err)
	}
	p, err := r.fetch(ctx, request, trusted)
	if err != nil {
		return Detection{}, err
	}
	found := Detection{Selector: endpoint.DataSelector, Rows: p.rows, Body: p.Body, Header: p.Header}
	if s := r.selector.Load(); s != nil {
		found.Selector = s.path.String()
	}
	found.Paginator, _ = detectPaginator(p.signals())
	return found, nil
}
