package materialize

import (
	"context"
	"iter"
	"time"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/materialize/columnar"
	"github.com/millrace-dev/millrace/materialize/rest"
)

// Source is where an asset's rows come from: REST or a Func.
type Source interface {
	ready() error
	fingerprint() string
	open(run *assets.Run, secrets []string, selector string) (reader, error)
}

// reader is a source during one run. It is safe for concurrent visits.
type reader interface {
	// pages yields at least one page, and the final one is marked last.
	pages(ctx context.Context, visit rest.Visit) iter.Seq2[*page, error]
	// Mask hides the source's secrets.
	Mask(text string) string
	// Selector is the data selector that was detected, if one was.
	Selector() string
	// ServerTime is when the first request was made, by the source's clock.
	ServerTime() time.Time
}

// page is some rows of valid JSON.
type page struct {
	rows [][]byte
	// types is set by a source that knows them.
	types map[string]columnar.Storage
	size  int
	last  bool
	// response is nil for a Func.
	response *rest.Page
}

func (p *page) ignored() bool { return p.response != nil && p.response.Ignored }

// position is where the next page is, or nil if the source cannot say.
func (p *page) position() []byte {
	if p.response == nil {
		return nil
	}
	return p.response.Position()
}

// request describes the page's request, masked.
func (p *page) request() string {
	if p.response == nil {
		return "Go function"
	}
	return p.response.Request()
}

// release ends the use of the rows.
func (p *page) release() {
	if p.response != nil {
		p.response.Release()
	}
	p.rows = nil
}

// REST reads one endpoint of an API.
type REST struct {
	Client   rest.Config
	Endpoint rest.Endpoint
}

func (s REST) ready() error { return rest.Ready(s.Client, s.Endpoint) }

func (s REST) fingerprint() string { return rest.Fingerprint(s.Client, s.Endpoint) }

func (s REST) open(run *assets.Run, secrets []string, selector string) (reader, error) {
	opened, err := rest.NewReader(s.Client, s.Endpoint, rest.Options{
		Limiter: run.Limiter, Tokens: run.Tokens, Meter: run.Meter, Log: run.Log, Secrets: secrets, Selector: selector,
	})
	if err != nil {
		return nil, err
	}
	return restReader{opened}, nil
}

type restReader struct{ *rest.Reader }

func (r restReader) pages(ctx context.Context, visit rest.Visit) iter.Seq2[*page, error] {
	return func(yield func(*page, error) bool) {
		for response, err := range r.Pages(ctx, visit) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(&page{rows: response.Rows, size: response.Size, last: response.Last, response: response}, nil) {
				return
			}
		}
	}
}
