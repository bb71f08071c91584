package factory_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/factory"
	"github.com/millrace-dev/millrace/materialize"
	"github.com/millrace-dev/millrace/materialize/rest"
	"github.com/millrace-dev/millrace/materialize/steps"
	"github.com/millrace-dev/millrace/materialize/warehouse"
)

// A program makes its resources in a loop. To run them, pass the assets to cli.Main.
func ExampleBuild() {
	config := factory.Config{Client: rest.Config{BaseURL: "https://api.llama.fi/"}}
	defaults := factory.Resource{
		PrimaryKey:       []string{"id"},
		WriteDisposition: warehouse.WriteMode{Disposition: warehouse.Merge},
	}
	for _, protocol := range []string{"aave-v3", "uniswap"} {
		resource := defaults
		resource.Name = protocol + "_protocol"
		resource.Endpoint = rest.Endpoint{Path: "protocol/" + protocol, DataSelector: "$"}
		config.Resources = append(config.Resources, resource)
	}

	all, err := factory.Build("defillama/tvl", config)
	if err != nil {
		log.Fatal(err)
	}
	for _, asset := range all {
		fmt.Println(asset.Key, "loads", asset.Origin.Endpoint, "into", asset.Table)
	}
	// Output:
	// defillama/tvl/aave_v3_protocol loads GET protocol/aave-v3 into defillama_tvl.aave_v3_protocol
	// defillama/tvl/uniswap_protocol loads GET protocol/uniswap into defillama_tvl.uniswap_protocol
}

// Go functions do what YAML cannot say: here they sign requests, page, repair replies, filter and map.
func ExampleBuild_goFunctions() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Signature") != "signed "+r.URL.Path:
			w.WriteHeader(http.StatusUnauthorized)
		case r.Header.Get("Part") == "":
			w.Header().Set("Next-Part", "2")
			fmt.Fprint(w, `while(1);[{"id":1,"test":true},{"id":2}]`)
		default:
			fmt.Fprint(w, `while(1);[{"id":3}]`)
		}
	}))
	defer api.Close()

	sign := func(request *http.Request) error {
		request.Header.Set("Signature", "signed "+request.URL.Path)
		return nil
	}
	nextPart := func(last *rest.Response, next *rest.Request) (bool, error) {
		part := last.Header.Get("Next-Part")
		next.Header.Set("Part", part)
		return part != "", nil
	}
	stripGuard := func(response *rest.Response) error {
		response.Body = bytes.TrimPrefix(response.Body, []byte("while(1);"))
		return nil
	}
	isReal := func(row json.RawMessage) (bool, error) {
		var order struct{ Test bool }
		err := json.Unmarshal(row, &order)
		return !order.Test, err
	}
	wrap := func(row json.RawMessage) (json.RawMessage, error) {
		return json.Marshal(map[string]json.RawMessage{"order": row})
	}

	all, err := factory.Build("shop", factory.Config{
		Client: rest.Config{BaseURL: api.URL, HTTPClient: api.Client(), Auth: &rest.Auth{Func: sign}},
		Resources: []factory.Resource{{
			Name: "orders",
			Endpoint: rest.Endpoint{
				Paginator:       &rest.Paginator{Func: nextPart},
				ResponseActions: []rest.ResponseAction{{Func: stripGuard}},
			},
			ProcessingSteps: []steps.Step{{FilterFunc: isReal}, {MapFunc: wrap}},
		}},
	})
	if err != nil {
		log.Panic(err)
	}
	printRows(all, "shop/orders")
	// Output:
	// {"order":{"id":2}}
	// {"order":{"id":3}}
}

// A Go function is a resource like any other, and can be the parent of a REST one.
func ExampleBuild_functionAsParent() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `[{"from":%q}]`, r.URL.Path)
	}))
	defer api.Close()

	type city struct {
		Name string `json:"name"`
	}
	cities := func(context.Context, materialize.Request) iter.Seq2[materialize.Data, error] {
		return func(yield func(materialize.Data, error) bool) {
			yield(materialize.Rows([]city{{"oslo"}, {"rome"}}), nil)
		}
	}

	all, err := factory.Build("weather", factory.Config{
		Client: rest.Config{BaseURL: api.URL},
		Resources: []factory.Resource{
			{Name: "cities", Func: cities, WriteDisposition: warehouse.WriteMode{Disposition: warehouse.Replace}},
			{Name: "days", Endpoint: rest.Endpoint{Path: "{resources.cities.name}/days"}, IncludeFromParent: []string{"name"}},
		},
	})
	if err != nil {
		log.Panic(err)
	}
	printRows(all, "weather/days")
	// Output:
	// {"from":"/oslo/days","_cities_name":"oslo"}
	// {"from":"/rome/days","_cities_name":"rome"}
}

// Every mistake is reported at once, with its file and line.
func ExampleParse() {
	_, err := factory.Parse("shop.yaml", []byte(`
client: {base_url: "https://api.example.com/"}
resources:
  - name: orders
    primary_kye: id
  - name: refunds
    endpoint: orders/{resources.order.id}/refunds
`))
	fmt.Println(err)
	// Output:
	// shop.yaml:5: resource "orders": unknown key "primary_kye"; did you mean "primary_key"?
	// shop.yaml:7: resource "refunds": {resources.order.id} names the parent "order", which is not a resource of this document; did you mean "orders"?
}

// printRows previews an asset, which needs no database.
func printRows(all []*assets.Asset, key assets.Key) {
	jobs := map[assets.Key]*materialize.Job{}
	for _, asset := range all {
		job, err := factory.JobOf(asset)
		if err != nil {
			log.Panic(err)
		}
		jobs[asset.Key] = job
	}
	lookup := func(key assets.Key) (*materialize.Job, bool) { return jobs[key], jobs[key] != nil }
	preview, err := jobs[key].Preview(context.Background(), materialize.Trial{Pages: 10, Lookup: lookup})
	if err != nil {
		log.Panic(err)
	}
	for _, row := range preview.Rows {
		fmt.Println(string(row))
	}
}
