// Command demo sends screenshots through a lendeye binary to a stand-in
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
The first picture is a generated screenshot of a terminal (%d kB).
`, len(d.shot.PNG)/1000)
	for _, step := range []func() error{d.withoutLendeye, d.firstTurn, d.secondTurn, d.markAndChange} {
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
		a, err := send(d.upstream, d.asking(later...)...)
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
	if d.told, err = d.through("LENDEYE_MODELS="+d.models, d.asking()...); err != nil {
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
	told, err := d.through("LENDEYE_MODELS=", d.asking(fake.Assistant(fake.Text("ok")), fake.User(fake.Text(followUp)))...)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(told, d.told) {
		return fmt.Errorf("the second turn told the model something else:\n%s", told)
	}
	fmt.Println("\n   The reading came from the store, byte for byte, so a prompt cache stays valid.")
	return nil
}

func (d *demo) markAndChange() error {
	fmt.Print("\n4. A page with a red box drawn on it, and then that page with its button restyled:\n\n")
	before := sample.NewPage(1)
	before.Marked, before.Button = true, "blue"
	after := before
	after.Button, after.Lower = "green", 3
	told, err := d.through("LENDEYE_MODELS="+d.models,
		fake.User(fake.Image(before.PNG())), fake.Assistant(fake.Text("ok")), fake.User(fake.Image(after.PNG())))
	if err != nil {
		return err
	}
	fmt.Print("\n   The model was told:\n\n")
	show("| " + strings.ReplaceAll(told, "\n", "\n| "))
	for _, fact := range []string{`around "` + before.Total + `"`, "moved 3 px down; fill blue #2563eb -> green #15803d"} {
		if !strings.Contains(told, fact) {
			return fmt.Errorf("the model was not told: %s", fact)
		}
	}
	return nil
}

// asking returns the turn with the terminal's screenshot, and any later ones.
func (d *demo) asking(later ...fake.Option) []fake.Option {
	return append([]fake.Option{fake.User(fake.Text(question), fake.Image(d.shot.PNG))}, later...)
}

// through sends a conversation through a new proxy with that variable, and returns the text
// that reached the model.
func (d *demo) through(variable string, turns ...fake.Option) (told string, err error) {
	url, stop, err := serve(d.binary, d.upstream+"/v1", d.home, variable)
	if err != nil {
		return "", err
	}
	defer stop()
	d.provider.Reset()
	a, err := send(url, turns...)
	if err != nil {
		return "", err
	}
	show(fmt.Sprintf("HTTP %d  Lendeye-Attachments: %s  (%v)", a.status, a.fates, a.took.Round(time.Millisecond)))
	calls := d.provider.Calls(fake.Turn)
	allDescribed := strings.HasPrefix(a.fates, "inlined=0,") && strings.Contains(a.fates, "noted=0")
	if a.status != http.StatusOK || !allDescribed || len(calls) != 1 {
		return "", fmt.Errorf("wanted HTTP 200 from one call with every picture described, and got this from %d: %s", len(calls), a.body)
	}
	return calls[0].Text, nil
}

type answer struct {
	status      int
	fates, body string
	took        time.Duration
}

// send posts a conversation to a base URL.
func send(url string, turns ...fake.Option) (answer, error) {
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
