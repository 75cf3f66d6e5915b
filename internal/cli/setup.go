package cli

import (
	"context"
	"errors"
	"fmt"
	"image"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/ocr"
	"github.com/lendeye/lendeye/internal/ocr/install"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/sample"
)

func (a *app) setupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "setup",
		Short: "Put the local reader's runtime and weights in place",
		Long: `Set up PP-OCR, which reads pictures on this machine when no model can, and prove it
on a known picture. What is already in place and sound is kept.

ONNX Runtime is taken from beside this program or from the system, or else from its
makers' package through pip, uv or npm. The weights, 28 MB, come from PaddlePaddle on
Hugging Face, or from the mirror that HF_ENDPOINT names. All goes into the folder that
LENDEYE_MODELS names, by default "models" in the cache folder.

Meanwhile the PDF engine is compiled, which spares the first PDF some seconds.`,
		Args: argCount(0, 0),
		RunE: func(c *cobra.Command, _ []string) error {
			ctx, stop := interruptible(c.Context())
			defer stop()
			dirs, err := config.FindDirs(os.Getenv)
			if err != nil {
				return err
			}
			compiled := make(chan error, 1)
			go func() { compiled <- compilePDF(ctx) }()
			err = a.setUp(ctx, install.Folder(dirs.Models))
			if slow := <-compiled; slow != nil && ctx.Err() == nil {
				fmt.Fprintln(a.stderr, "lendeye: the first PDF will take some seconds:", singleLine(slow.Error()))
			}
			return err
		},
	}
}

func (a *app) setUp(ctx context.Context, folder install.Folder) error {
	if err := folder.CopyWorker(); errors.Is(err, install.ErrWorker) {
		return err
	} else if err != nil {
		fmt.Fprintln(a.stderr, "lendeye: programs that use the library will need lendeye-ocr on their PATH:", err)
	}
	version, err := folder.RuntimeVersion(ctx)
	if err != nil {
		fmt.Fprintln(a.stderr, singleLine(err.Error()))
		if err := folder.InstallRuntime(ctx, func(command []string) { fmt.Fprintln(a.stderr, "running:", strings.Join(command, " ")) }); err != nil {
			return err
		}
		if version, err = folder.RuntimeVersion(ctx); err != nil {
			return err
		}
	}
	fmt.Fprintf(a.stdout, "ONNX Runtime %s: %s\n", version, folder.Runtime())
	if err := folder.Download(ctx, http.DefaultClient, a.downloadProgress()); err != nil {
		return fmt.Errorf("%w\nTry again, name a mirror in HF_ENDPOINT, or put the files in %s yourself", err, folder)
	}
	fmt.Fprintf(a.stdout, "Weights: %s\n", folder)
	took, err := prove(ctx, folder)
	if err == nil {
		fmt.Fprintf(a.stdout, "%s read a test picture in %.1f s. A lendeye that is running will use it within a few minutes.\n", ocr.PPOCR, took.Seconds())
	}
	return err
}

// downloadProgress returns a function that reports each tenth of a download.
func (a *app) downloadProgress() func(done, total int64) {
	reported := int64(-1)
	return func(done, total int64) {
		if tenth := 10 * done / total; tenth > reported {
			reported = tenth
			fmt.Fprintf(a.stderr, "downloading the weights: %d%% of %s\n", 10*tenth, humanize.Bytes(uint64(total)))
		}
	}
}

// prove has PP-OCR read a picture whose text is known.
func prove(ctx context.Context, folder install.Folder) (time.Duration, error) {
	reader := ocr.New(ocr.Options{Folder: folder, Logger: slog.New(slog.DiscardHandler), Now: time.Now})
	defer reader.Close()
	started := time.Now()
	if _, err := reader.Check(ctx); err != nil {
		return 0, err
	}
	known, processor := sample.New(sample.Terminal, 1), picture.NewProcessor(budget.New(picture.MemoryLimit))
	result, err := reader.Read(ctx, func(show func(int, *image.RGBA) bool) (bool, error) { return processor.Frames(ctx, known.PNG, show) })
	if recall := sample.Recall(known.Text, result.Text); err == nil && (result.By != ocr.PPOCR || recall < 0.9) {
		err = fmt.Errorf("%s runs, but misread a test picture; ONNX Runtime may not suit this machine", ocr.PPOCR)
	}
	return time.Since(started), err
}
