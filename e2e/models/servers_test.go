package models_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	blindWeights = "weights/SmolLM2-135M-Instruct/model.gguf"
	eyeWeights   = "weights/SmolVLM-256M-Instruct/model.gguf"
	eyeProjector = "weights/SmolVLM-256M-Instruct/projector.gguf"
	key          = "dummy-key"
	// patience is how long one slow, shared core may take over anything.
	patience = 10 * time.Minute
)

// installed returns the path of something that run.sh has put in place.
func installed(t *testing.T, path string) string {
	t.Helper()
	cache := os.Getenv("LENDEYE_REAL_MODELS")
	if cache == "" {
		t.Skip("run `make test-models`")
	}
	return filepath.Join(cache, path)
}

// command has an empty home, one thread, and none of our environment but PATH.
func command(t *testing.T, env []string, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir = t.TempDir()
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1", "HF_HUB_OFFLINE=1"}, env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it ends its own children
	cmd.WaitDelay = 20 * time.Second
	return cmd
}

func output(t *testing.T, env []string, argv ...string) []byte {
	t.Helper()
	var complaints bytes.Buffer
	cmd := command(t, env, argv...)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &complaints)
	}
	return out
}

func freePort(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return fmt.Sprint(l.Addr().(*net.TCPAddr).Port)
}

// serve runs a server for the rest of the test, and returns its URL once a path answers 200.
func serve(t *testing.T, port, health string, env []string, argv ...string) string {
	t.Helper()
	var log bytes.Buffer
	cmd, ended := command(t, env, argv...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = &log, &log
	go func() {
		defer close(ended)
		if err := cmd.Run(); err != nil {
			fmt.Fprintln(&log, err)
		}
	}()
	t.Cleanup(func() {
		if <-ended; t.Failed() {
			t.Logf("%s ended with:\n%s", filepath.Base(argv[0]), log.Bytes()[max(0, log.Len()-3000):])
		}
	})
	address := "http://127.0.0.1:" + port
	for giveUp := time.After(patience); ; {
		if resp, err := http.Get(address + health); err == nil {
			if resp.Body.Close(); resp.StatusCode == http.StatusOK {
				return address
			}
		}
		select {
		case <-time.After(200 * time.Millisecond):
		case <-ended:
			t.Fatalf("%s ended at its start", cmd)
		case <-giveUp:
			t.Fatalf("%s did not start", cmd)
		}
	}
}

func startLlama(t *testing.T, name, weights string, args ...string) string {
	port := freePort(t)
	return serve(t, port, "/health", nil, append([]string{
		installed(t, "llama/bin/llama-server"), "--model", installed(t, weights), "--alias", name, "--host", "127.0.0.1", "--port", port,
		"--threads", "1", "--parallel", "1", "--temp", "0", "--ctx-size", "4096",
	}, args...)...)
}

func startBlind(t *testing.T) string {
	return startLlama(t, "blind", blindWeights, "--n-predict", "24")
}

func startEye(t *testing.T) string {
	return startLlama(t, "eye", eyeWeights, "--mmproj", installed(t, eyeProjector))
}

// startOllama serves the models "blind" and "eye".
func startOllama(t *testing.T) string {
	port, ollama := freePort(t), installed(t, "ollama/bin/ollama")
	env := []string{"OLLAMA_HOST=127.0.0.1:" + port, "OLLAMA_NO_CLOUD=1"}
	address := serve(t, port, "/api/version", env, ollama, "serve")
	const parameters = "PARAMETER num_thread 1\nPARAMETER temperature 0\nPARAMETER num_ctx 2048\n"
	for name, lines := range map[string][]string{
		"blind": {"FROM " + installed(t, blindWeights), "PARAMETER num_predict 24"},
		"eye": {
			"FROM " + installed(t, eyeWeights), "FROM " + installed(t, eyeProjector),
			`TEMPLATE "<|im_start|>User:{{ .Prompt }}<end_of_utterance>` + "\n" + `Assistant:"`,
		},
	} {
		output(t, env, ollama, "create", name, "--file", writeFile(t, "Modelfile", []byte(strings.Join(lines, "\n")+"\n"+parameters)))
	}
	return address
}

func writeFile(t *testing.T, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
