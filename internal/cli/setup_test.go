package cli_test

import (
	"net/http/httptest"
	"testing"

	"github.com/lendeye/lendeye/internal/ocrtest"
)

func TestSetupPutsRightWhatIsDamagedAndThenPPOCRReads(t *testing.T) {
	newHome(t, "")
	folder, hub := models.Link(t, t.TempDir()), httptest.NewServer(models.Hub(t))
	defer hub.Close()
	t.Setenv("LENDEYE_MODELS", string(folder))
	t.Setenv("HF_ENDPOINT", hub.URL)
	ocrtest.Replace(t, folder, "PP-OCRv6_tiny_det_onnx/inference.onnx", "half a file")
	out, _, _ := lendeye(t, "", "doctor")
	wantIn(t, out, "does not have the SHA-256", "lendeye setup")

	out, errs, status := lendeye(t, "", "setup")
	if status != 0 {
		t.Errorf("status %d: %s", status, errs)
	}
	wantIn(t, out+errs, "ONNX Runtime 1.", "100% of 1.8 MB", "read a test picture")
	out, _, _ = lendeye(t, "", "doctor")
	wantIn(t, out, "PP-OCRv6 reads, on ONNX Runtime 1.", "ocr read 100%")
}

func TestSetupSaysWhereTheWorkerComesFrom(t *testing.T) {
	newHome(t, "")
	t.Setenv("PATH", t.TempDir())
	_, errs, status := lendeye(t, "", "setup")
	if wantIn(t, errs, "lendeye-ocr is missing", "go install"); status != 1 {
		t.Errorf("status %d", status)
	}
}
