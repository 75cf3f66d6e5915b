// Command lendeye gets any attachment to any model. Run `lendeye --help`.
package main

import (
	"context"
	"os"

	"github.com/lendeye/lendeye/internal/cli"
	_ "github.com/lendeye/lendeye/internal/picture/heif" // HEIC and AVIF, which the library leaves out
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
