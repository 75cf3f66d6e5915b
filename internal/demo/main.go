// Command demo sends a screenshot through a lendeye binary to a stand-in
// text-only endpoint, shows what happens, and fails if any of it is not so.
//
//	go run ./internal/demo bin/lendeye
package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

const (
	model     = "text-only"
	question  = "Why did this fail?"
	followUp  = "How do I fix it?"
	described = "inlined=0, described=1, noted=0"
	minRecall = 0.9
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: demo PATH-TO-LENDEYE")
		os.Exit(2)
	}
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "\nThe demo failed:", err)
		os.Exit(1)
	}
}

func run(binary string) error {
	home, err := os.MkdirTemp("", "lendeye-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	dirs, err := config.FindDirs(os.Getenv)
	if err != nil {
		return err
	}
	provider := &fake.Provider{Models: map[string]fake.Model{model: {Blind: true}}}
	server := httptest.NewServer(provider)
	defer server.Close()

	d := &demo{binary: binary, home: home, models: dirs.Models, provider: provider, upstream: server.URL, shot: sample.New(sample.Terminal, 1)}
	fmt.Printf(`The endpoint here is a stand-in for a text-only model: it refuses pictures as real
ones do, and answers "ok" to all else. The proxy and the OCR are real.
The picture is a generated screenshot of a terminal (%d kB).
`, len(d.shot.PNG)/1000)
	for _, step := range []func() error{d.withoutLendeye, d.firstTurn, d.secondTurn} {
		if err := step(); err != nil {
			return err
		}
	}
	fmt.Println("\nTo do this with your own client and provider: lendeye run -- claude")
	return nil
}

type demo struct {
	binary, home string
	models       string
	provider     *fake.Provider
	upstream     string
	shot         sample.Sample
	told         string // in the first turn
}

func (d *demo) withoutLendeye() error {
	fmt.Print("\n1. Without lendeye the turn is refused. So is the next, since clients replay history.\n\n")
	for _, later := range [][]fake.Option{nil, {fake.User(fake.Text(followUp))}} {
		a, err := d.send(d.upstream, later...)
		if err != nil {
			return err
		}
		show(fmt.Sprintf("HTTP %d  %s", a.status, a.body))
		if a.status != http.StatusBadRequest {
			return errors.New("the stand-in took a picture")
		}
	}
	return nil
}

func (d *demo) firstTurn() (err error) {
	fmt.Printf("\n2. The same request through `lendeye serve --upstream %s/v1`:\n\n", d.upstream)
	if d.told, err = d.through("LENDEYE_MODELS=" + d.models); err != nil {
		return err
	}
	fmt.Print("\n   The model was told:\n\n")
	show("| " + strings.ReplaceAll(d.told, "\n", "\n| "))
	recall := sample.Recall(d.shot.Text, d.told)
	fmt.Printf("\n   That has %.0f%% of the screenshot's words.\n", 100*recall)
	if recall < minRecall {
		return errors.New("too little of the screenshot reached the model; `lendeye setup` puts local OCR in place")
	}
	for _, id := range d.shot.Identifiers {
		if !strings.Contains(d.told, id) {
			return fmt.Errorf("%s was misread; `lendeye setup` puts the better OCR in place", id)
		}
	}
	fmt.Printf("   All %d of its hashes, addresses and paths are exact.\n", len(d.shot.Identifiers))
	return nil
}

func (d *demo) secondTurn() error {
	fmt.Print("\n3. The second turn, with the proxy restarted and its OCR taken away:\n\n")
	told, err := d.through("LENDEYE_MODELS=", fake.Assistant(fake.Text("ok")), fake.User(fake.Text(followUp)))
	if err != nil {
		return err
	}
	if !strings.HasPrefix(told, d.told) {
		return fmt.Errorf("the second turn told the model something else:\n%s", told)
	}
	fmt.Println("\n   The reading came from the store, byte for byte, so a prompt cache stays valid.")
	return nil
}

// through takes a turn through a new proxy with that variable, and returns the text
// that reached the model.
func (d *demo) through(variable string, later ...fake.Option) (told string, err error) {
	url, stop, err := serve(d.binary, d.upstream+"/v1", d.home, variable)
	if err != nil {
		return "", err
	}
	defer stop()
	d.provider.Reset()
	a, err := d.send(url, later...)
	if err != nil {
		return "", err
	}
	show(fmt.Sprintf("HTTP %d  Lendeye-Attachments: %s  (%v)", a.status, a.fates, a.took.Round(time.Millisecond)))
	turns := d.provider.Calls(fake.Turn)
	if a.status != http.StatusOK || a.fates != described || len(turns) != 1 {
		return "", fmt.Errorf("wanted HTTP 200 with %s from one turn, and got this from %d: %s", described, len(turns), a.body)
	}
	return turns[0].Text, nil
}

type answer struct {
	status      int
	fates, body string
	took        time.Duration
}

// send posts the turn with the screenshot, and any later ones, to a base URL.
func (d *demo) send(url string, later ...fake.Option) (answer, error) {
	turns := append([]fake.Option{fake.User(fake.Text(question), fake.Image(d.shot.PNG))}, later...)
	path, body := fake.Request("chat", model, turns...)
	client := http.Client{Timeout: 2 * time.Minute}
	start := time.Now()
	resp, err := client.Post(url+path, "application/json", bytes.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header.Get("Lendeye-Attachments"), string(body), time.Since(start)}, err
}

func show(text string) {
	fmt.Println("   " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n   "))
}
