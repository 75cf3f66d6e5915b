package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/ocr"
	"github.com/lendeye/lendeye/internal/ocr/tesseract"
)

// checkOCR says which engine reads locally, and how to get the better one.
func (e *exam) checkOCR(ctx context.Context) {
	if !config.On(e.Settings.Eyes.OCR) || !config.On(e.Settings.Eyes.Enabled) {
		e.add(Info, "ocr", "turned off in the settings", "")
		return
	}
	runtime, lack := e.admin.CheckPPOCR(ctx)
	version, languages, err := e.admin.Tesseract(ctx)
	missing := errors.Is(err, tesseract.ErrMissing)
	switch {
	case lack == nil:
		e.add(OK, "ocr", fmt.Sprintf("%s reads, on ONNX Runtime %s", ocr.PPOCR, runtime), "")
	case missing:
		e.add(Warning, "ocr", "there is no OCR to fall back on: "+lack.Error(), "run `lendeye setup`")
	default:
		e.add(Warning, "ocr", fmt.Sprintf("Tesseract reads, and misreads more than %s, which cannot: %v", ocr.PPOCR, lack), "run `lendeye setup`")
	}
	install := "install it: " + tesseract.InstallHint()
	switch {
	case missing:
		e.add(Info, "tesseract", "not on the PATH; it reads scripts that "+string(ocr.PPOCR)+" lacks, such as Cyrillic and Korean", install)
	case err != nil:
		e.add(Fault, "tesseract", err.Error(), "re"+install)
	default:
		e.add(OK, "tesseract", fmt.Sprintf("version %s, with %s", version, strings.Join(languages, ", ")), "")
	}
}
