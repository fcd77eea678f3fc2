// Command jstorm-yarn runs JStorm clusters on Hadoop YARN.
package main

import (
	"os"

	"github.com/jstorm-yarn/jstorm-yarn/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
