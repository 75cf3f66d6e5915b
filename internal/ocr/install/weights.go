package install

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A weightsFile is a file of one of PaddlePaddle's repositories on Hugging Face, under the Apache License 2.0.
type weightsFile struct {
	repository, revision, name string
	size                       int64
	sha256                     string
}

var (
	detector = weightsFile{
		"PP-OCRv6_tiny_det_onnx", "2ba1506c0380b8f0b03dd142459aac66d4421f6c", "inference.onnx",
		1_780_590, "193bab7a04fca699a6c82e6abb5b81bdb28177f0abd4062552b04908dafb19f8",
	}
	fastNetwork = weightsFile{
		"PP-OCRv6_tiny_rec_onnx", "2612ab37152ae0a677521bae4e1e3d4fb4cf7c30", "inference.onnx",
		4_462_639, "9ef676d6ed3c88256a2d92c640c44f25b0c40947e111b14b8be8f594091563e6",
	}
	fastSettings = weightsFile{
		fastNetwork.repository, fastNetwork.revision, "inference.yml",
		55_571, "66170210bad538e83fff3c4a3867e547d6bf20b50d64b20347c4b913f3034ea1",
	}
	accurateNetwork = weightsFile{
		"PP-OCRv6_small_rec_onnx", "b8f84f0b80c529de40b4fbb3544b84fa7233a513", "inference.onnx",
		21_159_378, "5435fd747c9e0efe15a96d0b378d5bd157e9492ed8fd80edf08f30d02fa24634",
	}
	accurateSettings = weightsFile{
		accurateNetwork.repository, accurateNetwork.revision, "inference.yml",
		150_579, "ab078671bb49f06228eadccd34f1bb501e157f7a047095ffb943ba81512c77d1",
	}
)

func weights() []weightsFile {
	return []weightsFile{detector, fastNetwork, fastSettings, accurateNetwork, accurateSettings}
}

func (f Folder) path(w weightsFile) string { return filepath.Join(string(f), w.repository, w.name) }

// Verify checks each file of weights against its pinned hash.
func (f Folder) Verify() error {
	for _, w := range weights() {
		if err := w.verify(f.path(w)); err != nil {
			return fmt.Errorf("%w: %w", ErrWeights, err)
		}
	}
	return nil
}

func (w weightsFile) verify(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, io.LimitReader(file, w.size+1)); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != w.sha256 {
		return fmt.Errorf("%s does not have the SHA-256 of the makers' file", path)
	}
	return nil
}

// Download fetches the weights that are missing or damaged, from $HF_ENDPOINT or else Hugging Face. A
// file gets its name only when it is whole and right, and a download that was cut short is resumed.
func (f Folder) Download(ctx context.Context, client *http.Client, progress func(done, total int64)) error {
	if f.Verify() == nil { // the folder may be one that cannot be written
		return nil
	}
	if err := os.MkdirAll(string(f), 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(string(f), "download.lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	wanted := slices.DeleteFunc(weights(), func(w weightsFile) bool { return w.verify(f.path(w)) == nil })
	var done, total int64
	for _, w := range wanted {
		total += w.size
	}
	for _, w := range wanted {
		if err := w.download(ctx, client, f.path(w), func(n int64) { progress(done+n, total) }); err != nil {
			return fmt.Errorf("downloading %s/%s: %w", w.repository, w.name, err)
		}
		done += w.size
	}
	return nil
}

func (w weightsFile) download(ctx context.Context, client *http.Client, path string, progress func(int64)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	partial := path + ".part"
	file, err := os.OpenFile(partial, os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	kept, seekErr := file.Seek(0, io.SeekEnd)
	if err := errors.Join(seekErr, w.resume(ctx, client, file, kept, progress), file.Close()); err != nil {
		return err
	}
	if w.verify(partial) == nil {
		return os.Rename(partial, path)
	}
	if err := os.Remove(partial); err != nil || kept == 0 {
		return cmp.Or(err, errors.New("what came does not have the pinned SHA-256, and was thrown away"))
	}
	return w.download(ctx, client, path, progress) // what was kept may have been at fault
}

// stall is how long a download may make no progress.
const stall = time.Minute

// resume writes the rest of the weights to a file that has their first bytes.
func (w weightsFile) resume(ctx context.Context, client *http.Client, file *os.File, have int64, progress func(int64)) error {
	if have >= w.size {
		return nil
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(stall, func() { cancel(fmt.Errorf("nothing came for %v", stall)) })
	defer stalled.Stop()

	hub := strings.TrimSuffix(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("%s/PaddlePaddle/%s/resolve/%s/%s", hub, w.repository, w.revision, w.name), nil)
	if err != nil {
		return err
	}
	if have > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", have))
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
		have = 0
	case http.StatusPartialContent:
	default:
		return fmt.Errorf("%s answered %s", req.URL.Host, resp.Status)
	}
	for to := io.NewOffsetWriter(file, have); have < w.size; stalled.Reset(stall) {
		n, err := io.CopyN(to, resp.Body, min(w.size-have, 64<<10))
		if have += n; err != nil {
			return fmt.Errorf("it stopped after %d of %d bytes: %w", have, w.size, err)
		}
		progress(have)
	}
	return nil
}
