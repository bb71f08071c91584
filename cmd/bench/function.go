package main

import (
	"context"
	"iter"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/millrace-dev/millrace/cmd/cli"
	"github.com/millrace-dev/millrace/factory"
	"github.com/millrace-dev/millrace/materialize"
	"github.com/millrace-dev/millrace/materialize/warehouse"
)

// functionRows makes this program a millrace command with one Go function asset, of so many rows.
const functionRows = "BENCH_FUNCTION_ROWS"

// item has the fields of a flat row.
type item struct {
	ID, Amount, Quantity, CustomerID               int
	Name, Email, Status, Country, SKU, Description string
	Price, Score                                   float64
	IsActive, Verified                             bool
	CreatedAt, UpdatedAt                           time.Time
}

// newItem is cheaper than flat, because it runs inside the timed process.
func newItem(index int) item {
	amount := record{index: index}.amount()
	at := epoch.Add(time.Duration(amount) * time.Second)
	return item{
		ID: index + 1, Amount: amount, Quantity: amount % 20, CustomerID: amount / 3,
		Name: words[amount%len(words)], Email: "juniper1024@example.com", Status: statuses[amount%len(statuses)],
		Country: "NO", SKU: "SKU-00C0FFEE", Description: "amber birch copper delta ember",
		Price: float64(amount) / 100, Score: float64(amount) / 1e6, IsActive: amount%2 == 0, Verified: amount%4 > 0,
		CreatedAt: at, UpdatedAt: at,
	}
}

func items(rows int) materialize.Func {
	return func(context.Context, materialize.Request) iter.Seq2[materialize.Data, error] {
		return func(yield func(materialize.Data, error) bool) {
			page := make([]item, 0, defaultPageSize)
			for index := range rows {
				if page = append(page, newItem(index)); len(page) == cap(page) || index == rows-1 {
					if !yield(materialize.Rows(page), nil) {
						return
					}
					page = page[:0]
				}
			}
		}
	}
}

// runFunctionIfAsked returns only if functionRows is unset.
func runFunctionIfAsked() {
	rows, err := strconv.Atoi(os.Getenv(functionRows))
	if err != nil {
		return
	}
	own, err := factory.Build(schema, factory.Config{Resources: []factory.Resource{{
		Name: "items", Func: items(rows), PrimaryKey: []string{"ID"}, WriteDisposition: warehouse.WriteMode{Disposition: warehouse.Merge},
	}}})
	if err != nil {
		log.Fatal(err)
	}
	cli.Main(own...)
}
