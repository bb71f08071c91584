package rest_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"

	"github.com/millrace-dev/millrace/materialize/rest"
)

// shop serves two pages of orders to those who have its token.
func shop() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch {
		case request.Header.Get("Authorization") != "Bearer open-sesame":
			http.Error(w, "who are you?", http.StatusUnauthorized)
		case request.URL.Query().Get("page") == "2":
			fmt.Fprint(w, `{"orders": [{"id": 3}]}`)
		default:
			fmt.Fprint(w, `{"orders": [{"id": 1}, {"id": 2}], "next": "?page=2"}`)
		}
	}))
}

func connect(config rest.Config) *rest.Client {
	client, err := rest.NewClient(config)
	if err != nil {
		log.Fatal(err)
	}
	return client
}

func printRows(client *rest.Client, endpoint rest.Endpoint) {
	for page, err := range client.Pages(context.Background(), endpoint) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s\n", page.Rows)
	}
}

func ExampleClient_Pages() {
	server := shop()
	defer server.Close()

	client := connect(rest.Config{BaseURL: server.URL, Auth: &rest.Auth{Token: "open-sesame"}})
	for page, err := range client.Pages(context.Background(), rest.Endpoint{Path: "orders"}) {
		if err != nil {
			panic(err)
		}
		fmt.Printf("page %d: %s\n", page.Number, page.Rows)
	}
	// Output:
	// page 1: [{"id": 1} {"id": 2}]
	// page 2: [{"id": 3}]
}

func ExampleClient_Do() {
	server := shop()
	defer server.Close()

	client := connect(rest.Config{BaseURL: server.URL, Auth: &rest.Auth{Token: "open-sesame"}})
	response, err := client.Do(context.Background(), rest.Endpoint{Path: "orders", Params: rest.JSON(map[string]any{"page": 2})})
	if err != nil {
		panic(err)
	}
	fmt.Println(response.Status, string(response.Body))
	// Output: 200 {"orders": [{"id": 3}]}
}

func ExampleClient_Check() {
	server := shop()
	defer server.Close()

	for _, token := range []string{"open-sesame", "open-barley"} {
		client := connect(rest.Config{BaseURL: server.URL, Auth: &rest.Auth{Token: token}})
		fmt.Println(token, client.Check(context.Background(), rest.Endpoint{Path: "orders"}) == nil)
	}
	// Output:
	// open-sesame true
	// open-barley false
}

func ExampleClient_Probe() {
	server := shop()
	defer server.Close()

	client := connect(rest.Config{BaseURL: server.URL, Auth: &rest.Auth{Token: "open-sesame"}})
	found, err := client.Probe(context.Background(), rest.Endpoint{Path: "orders"})
	if err != nil {
		panic(err)
	}
	fmt.Println(found.Selector, found.Paginator.Type, found.Paginator.NextURLPath)
	// Output: orders json_link next
}

func ExampleAuth_function() {
	server := shop()
	defer server.Close()

	sign := func(request *http.Request) error {
		request.Header.Set("Authorization", "Bearer open-sesame")
		return nil
	}
	printRows(connect(rest.Config{BaseURL: server.URL, Auth: &rest.Auth{Func: sign}}), rest.Endpoint{Path: "orders?page=2"})
	// Output: [{"id": 3}]
}

func ExamplePaginator_function() {
	server := shop()
	defer server.Close()

	nextNumber := func(last *rest.Response, next *rest.Request) (more bool, err error) {
		page, err := strconv.Atoi(last.URL.Query().Get("page"))
		next.URL.RawQuery = fmt.Sprint("page=", page+1)
		return bytes.Contains(last.Body, []byte(`"next"`)), err
	}
	client := connect(rest.Config{BaseURL: server.URL, Auth: &rest.Auth{Token: "open-sesame"}})
	printRows(client, rest.Endpoint{Path: "orders?page=1", Paginator: &rest.Paginator{Func: nextNumber}})
	// Output:
	// [{"id": 1} {"id": 2}]
	// [{"id": 3}]
}

func ExampleResponseAction_hook() {
	server := shop()
	defer server.Close()

	rename := func(response *rest.Response) error {
		response.Body = bytes.ReplaceAll(response.Body, []byte(`"id"`), []byte(`"number"`))
		return nil
	}
	client := connect(rest.Config{BaseURL: server.URL, Auth: &rest.Auth{Token: "open-sesame"}})
	printRows(client, rest.Endpoint{Path: "orders?page=2", ResponseActions: []rest.ResponseAction{{Func: rename}}})
	// Output: [{"number": 3}]
}

func ExampleConfig_httpClient() {
	server := shop()
	defer server.Close()

	own := &http.Client{Transport: &http.Transport{MaxConnsPerHost: 2}, Timeout: time.Minute}
	client := connect(rest.Config{BaseURL: server.URL, Auth: &rest.Auth{Token: "open-sesame"}, HTTPClient: own})
	printRows(client, rest.Endpoint{Path: "orders?page=2"})
	// Output: [{"id": 3}]
}
