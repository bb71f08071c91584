package cli_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"net/http/httptest"
	"os"
	"time"

	"github.com/millrace-dev/millrace/cmd/cli"
	"github.com/millrace-dev/millrace/cmd/demo"
	"github.com/millrace-dev/millrace/factory"
	"github.com/millrace-dev/millrace/materialize"
	"github.com/millrace-dev/millrace/materialize/rest"
	"github.com/millrace-dev/millrace/materialize/warehouse"
)

type depot struct {
	Name string `json:"name"`
}

func depots(context.Context, materialize.Request) iter.Seq2[materialize.Data, error] {
	return func(yield func(materialize.Data, error) bool) {
		yield(materialize.Rows([]depot{{"rotterdam"}, {"newark"}}), nil)
	}
}

// A Go function is the parent of a REST asset, which makes a request for each of its rows.
func ExampleMaterialize() {
	api := httptest.NewServer(demo.Handler(time.Now))
	defer api.Close()

	replace := warehouse.WriteMode{Disposition: warehouse.Replace}
	all, err := factory.Build("stores", factory.Config{
		Client: rest.Config{BaseURL: api.URL + "/v1/"},
		Resources: []factory.Resource{
			{Name: "depots", Func: depots, WriteDisposition: replace},
			{Name: "stock", Endpoint: rest.Endpoint{Path: "depots/{resources.depots.name}/stock"}, WriteDisposition: replace},
		},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	runs, err := cli.Materialize(context.Background(), all, cli.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, run := range runs {
		fmt.Println(run.Asset, run.Result.Inserted)
	}
	// Output:
	// stores/depots 2
	// stores/stock 96
}

// This program has every command, with its own asset among those of its config files.
func ExampleMain() {
	all, err := factory.Build("ours", factory.Config{Resources: []factory.Resource{{Name: "depots", Func: depots}}})
	if err != nil {
		log.Fatal(err)
	}
	cli.Main(all...)
}

func ExampleProgram_Run() {
	all, err := factory.Build("ours", factory.Config{Resources: []factory.Resource{{Name: "depots", Func: depots}}})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	program := cli.Program{Assets: all, Stdout: os.Stdout, Stderr: os.Stderr}
	program.Run(ctx, "validate")

	quiet := cli.Program{Assets: all}
	fmt.Println("exit status", quiet.Run(ctx, "materialize", "ours/depots"))
	program.Run(ctx, "sql", "select name from ours.depots order by 1")
	// Output:
	// The config is valid: 1 asset.
	// exit status 0
	// name
	// newark
	// rotterdam
}
