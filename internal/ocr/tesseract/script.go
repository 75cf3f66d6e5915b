package tesseract

import (
	"context"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/ocr/ink"
	"github.com/lendeye/lendeye/internal/ocr/layout"
	"github.com/lendeye/lendeye/internal/picture/resample"
)

// ReadForeign reads lines that PP-OCR could not, if an installed language that it lacks reads
// them well. It returns only the passages that were read well in that language.
func (t *Tesseract) ReadForeign(ctx context.Context, lines []ink.Line) (found []layout.Passage, _ error) {
	installed, err := t.Languages(ctx)
	if err != nil {
		return nil, err
	}
	first, others := languageOrder(installed)
	languages := slices.DeleteFunc(append(others, first), func(name string) bool {
		return name == "eng" || inSquares(name) && name != "kor"
	})
	if len(languages) == 0 {
		return nil, nil
	}
	var sample []*passage
	for _, l := range longest(lines) {
		sample = append(sample, &passage{Cell: l.Cells[0], line: &l})
	}
	language, err := t.try(ctx, sample, languages)
	if language == "" {
		return nil, err
	}
	if slices.Contains(installed, "eng") {
		language += "+eng"
	}
	passages, err := t.recognise(ctx, language, lines)
	for _, p := range passages {
		// A short line in a third script may well read as this one, but less surely.
		if letters := p.count(70, foreign); letters > 0 && (p.confidence() >= 88 || p.confidence() >= 70 && letters >= leastEvidence) {
			found = append(found, p.result())
		}
	}
	return found, err
}

func longest(lines []ink.Line) []ink.Line {
	lines = slices.Clone(lines)
	slices.SortStableFunc(lines, func(a, b ink.Line) int { return length(b) - length(a) })
	return lines[:min(len(lines), trialSize)]
}

// Script returns the script that some lines seem to be in, and a language of that script that
// is not installed. Both are empty if that cannot be told, as without Tesseract's osd data.
func (t *Tesseract) Script(ctx context.Context, lines []ink.Line) (script, language string) {
	script, confidence := t.detectScript(ctx, lines)
	language = map[string]string{
		"Arabic": "ara", "Armenian": "hye", "Bengali": "ben", "Cyrillic": "rus", "Devanagari": "hin", "Greek": "ell", "Han": "chi_sim",
		"Hangul": "kor", "Hebrew": "heb", "Korean": "kor", "Tamil": "tam", "Thai": "tha",
	}[script]
	if installed, _ := t.Languages(ctx); confidence < leastScriptConfidence || language == "" || slices.Contains(installed, language) {
		return "", ""
	}
	return script, language
}

// leastScriptConfidence is on Tesseract's open scale. Below it, its guesses are often wrong.
const leastScriptConfidence = 2

// detectScript returns Tesseract's guess at the script of some lines, or "".
func (t *Tesseract) detectScript(ctx context.Context, lines []ink.Line) (script string, confidence float64) {
	var strips []strip
	for _, l := range longest(lines) {
		strips = append(strips, newStrip(l))
	}
	// Mode 0 finds only the orientation and the script.
	report, _ := t.run(ctx, multipage([]strip{stacked(strips)}), "stdin", "stdout", "--psm", "0", "--dpi", "300", "-c", "min_characters_to_try=3")
	_, report, _ = strings.Cut(strings.ReplaceAll(report, "\r", ""), "Script:")
	_, _ = fmt.Sscanf(report, "%s\nScript confidence: %g", &script, &confidence) // what is missing stays zero
	return script, confidence
}

// stacked returns the strips as one, each below the last.
func stacked(strips []strip) strip {
	var size image.Point
	for _, s := range strips {
		size = image.Pt(max(size.X, s.Width), size.Y+s.Height)
	}
	all, top := resample.NewPlane(size.X, size.Y, 1), 0
	all.Fill(255)
	for _, s := range strips {
		for y := range s.Height {
			copy(all.Row(top+y), s.Row(y))
		}
		top += s.Height
	}
	return strip{Plane: all}
}
