package scaffold

import (
	"cmp"
	"context"

	"github.com/millrace-dev/millrace/assets/words"
	"github.com/millrace-dev/millrace/cmd/terminal"
	"github.com/millrace-dev/millrace/materialize/rest"
)

// sampleRows is how many rows the guesses look at.
const sampleRows = 5000

// Probe makes the request, once, and completes the draft from the response.
func (d *Draft) Probe(ctx context.Context) error {
	client, err := rest.NewClient(rest.Config{BaseURL: d.BaseURL, Auth: d.Auth, Headers: d.Headers, Retries: new(0)})
	if err != nil {
		return err
	}
	found, err := client.Probe(ctx, rest.Endpoint{Path: d.Path, Params: rest.JSON(d.Params), DataSelector: d.Selector})
	if err != nil {
		return err
	}
	d.Selector, d.Paginator = found.Selector, &found.Paginator
	d.Guesses.Selector = words.Count(len(found.Rows), "row") + " at " + terminal.Clean(cmp.Or(d.Selector, "no known path"))
	rows := make([]object, min(len(found.Rows), sampleRows))
	for i := range rows {
		rows[i] = scalars(found.Rows[i])
	}
	envelope := object{}
	if d.Selector != "$" {
		envelope = scalars(found.Body)
	}
	d.guessPaginator(envelope, len(found.Rows))
	d.guessKey(rows)
	d.guessCursor(rows)
	return nil
}
