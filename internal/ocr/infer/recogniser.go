package infer

import (
	"fmt"
	"os"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/lendeye/lendeye/internal/ocr/onnx"
	"github.com/lendeye/lendeye/internal/ocr/worker"
)

// frameWidth is how many of a line's pixels make one step of a recogniser's output.
const frameWidth = 8

type recogniser struct {
	session *onnx.Session
	// characters are by class. The first is the blank, which stands for no character.
	characters []string
}

func loadRecogniser(runtime *onnx.Runtime, files worker.RecogniserFiles) (*recogniser, error) {
	text, err := os.ReadFile(files.Settings)
	if err != nil {
		return nil, err
	}
	var settings struct {
		PostProcess struct {
			Characters []string `yaml:"character_dict"`
		} `yaml:"PostProcess"`
	}
	if err := yaml.Unmarshal(text, &settings); err != nil {
		return nil, fmt.Errorf("%s: %w", files.Settings, err)
	}
	session, err := load(runtime, files.Network)
	return &recogniser{session, slices.Concat([]string{""}, settings.PostProcess.Characters, []string{" "})}, err
}

// decode is greedy CTC decoding: it takes each frame's likeliest class, joins repeats and drops blanks.
func decode(output []float32, characters []string) (glyphs []worker.Glyph) {
	last, x := 0, frameWidth/2.0
	for frame := range slices.Chunk(output, len(characters)) {
		class := likeliest(frame)
		switch confidence := float64(frame[class]); class {
		case 0:
		case last:
			g := &glyphs[len(glyphs)-1]
			g.X, g.Confidence = g.X+frameWidth/2, max(g.Confidence, confidence)
		default:
			glyphs = append(glyphs, worker.Glyph{Text: characters[class], X: x, Confidence: confidence})
		}
		last, x = class, x+frameWidth
	}
	return glyphs
}

func likeliest(probabilities []float32) (class int) {
	for i, p := range probabilities {
		if p > 0.5 { // no other can be more
			return i
		}
		if p > probabilities[class] {
			class = i
		}
	}
	return class
}
