// Package infer is the inside of the OCR worker: it turns pixels into the networks'
// input, and their output into a map of text or into characters.
package infer

import (
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"sync"

	"github.com/lendeye/lendeye/internal/ocr/onnx"
	"github.com/lendeye/lendeye/internal/ocr/worker"
	"github.com/lendeye/lendeye/internal/picture/resample"
)

// Serve answers calls until conn ends, as it does when the parent has gone.
func Serve(conn io.ReadWriteCloser) error {
	server := rpc.NewServer()
	if err := server.RegisterName(worker.Service, &Networks{}); err != nil {
		return err
	}
	server.ServeConn(conn)
	return nil
}

// Networks has the worker's methods. Open must return before another is called.
type Networks struct {
	detector    func() (*onnx.Session, error)
	recognisers [2]func() (*recogniser, error)
}

// Open loads the runtime and returns its version. The networks go on loading.
func (n *Networks) Open(files worker.Files, version *string) error {
	runtime, err := onnx.Open(files.Runtime)
	if err != nil {
		return err
	}
	*version = runtime.Version
	n.detector = sync.OnceValues(func() (*onnx.Session, error) { return load(runtime, files.Detector) })
	for i, f := range files.Recognisers {
		n.recognisers[i] = sync.OnceValues(func() (*recogniser, error) { return loadRecogniser(runtime, f) })
	}
	go func() { // in the order of their first use, which reports any failure
		_, _ = n.recognisers[worker.Fast]()
		_, _ = n.recognisers[worker.Accurate]()
		_, _ = n.detector()
	}()
	return nil
}

func load(runtime *onnx.Runtime, path string) (*onnx.Session, error) {
	model, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if len(model) == 0 {
		return nil, errors.New(path + " is empty")
	}
	session, err := runtime.Load(model)
	if err != nil {
		return nil, fmt.Errorf("ONNX Runtime %s cannot load %s: %w", runtime.Version, path, err)
	}
	return session, nil
}

// Detect returns for each pixel how likely it is to lie in the core of a line of text, from 0 to 255.
func (n *Networks) Detect(tile resample.Plane, likelihood *[]byte) error {
	session, err := n.detector()
	if err != nil {
		return err
	}
	imageNet := normalisation{mean: [3]float32{0.485, 0.456, 0.406}, deviation: [3]float32{0.229, 0.224, 0.225}}
	return run(session, tile, imageNet, func(output []float32) {
		*likelihood = make([]byte, len(output))
		for i, v := range output {
			(*likelihood)[i] = uint8(v * 255)
		}
	})
}

// Recognise reads a line.
func (n *Networks) Recognise(line worker.Line, glyphs *[]worker.Glyph) error {
	r, err := n.recognisers[line.By]()
	if err != nil {
		return err
	}
	centred := normalisation{mean: [3]float32{0.5, 0.5, 0.5}, deviation: [3]float32{0.5, 0.5, 0.5}}
	return run(r.session, line.Pixels, centred, func(output []float32) {
		*glyphs = decode(output, r.characters)
	})
}

// A normalisation maps samples from 0 to 1 onto what a network was trained on, for blue, green and red.
type normalisation struct{ mean, deviation [3]float32 }

// run shows a network a grey or RGBA picture, as planes of blue, green and red.
func run(session *onnx.Session, p resample.Plane, n normalisation, use func([]float32)) error {
	input := make([]float32, 0, 3*p.Width*p.Height)
	for c := range 3 {
		var values [256]float32
		for v := range values {
			values[v] = (float32(v)/255 - n.mean[c]) / n.deviation[c]
		}
		for y := range p.Height {
			row := p.Row(y)
			for x := min(2-c, p.Channels-1); x < len(row); x += p.Channels {
				input = append(input, values[row[x]])
			}
		}
	}
	return session.Run(input, []int64{1, 3, int64(p.Height), int64(p.Width)}, use)
}
