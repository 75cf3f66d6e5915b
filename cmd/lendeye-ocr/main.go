// Command lendeye-ocr runs the OCR networks for lendeye, which starts it when there is a
// picture to read. It is a program of its own because it loads ONNX Runtime, a shared library.
package main

import (
	"fmt"
	"io"
	"os"

	"github.com/lendeye/lendeye/internal/ocr/infer"
	"github.com/lendeye/lendeye/internal/ocr/worker"
)

func main() {
	if len(os.Args) != 2 || os.Args[1] != worker.Service {
		fmt.Fprintln(os.Stderr, "lendeye-ocr is started by the lendeye that it was built with. To set it up, run: lendeye setup")
		os.Exit(2)
	}
	parent := struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}
	if err := infer.Serve(parent); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
