// Command millrace loads REST APIs into Postgres, as a graph of named assets.
package main

import "github.com/millrace-dev/millrace/cmd/cli"

func main() { cli.Main() }
