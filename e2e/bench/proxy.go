package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/wire"
)

// options returns those of a proxy with a provider at upstream, and further settings at the top of its file.
func (b *bench) options(upstream, first string) rig.Options {
	return rig.Options{Config: settings(upstream, b.upstream, first), Env: b.trust}
}

func (b *bench) serve(upstream string) *rig.Proxy { return b.binary.Serve(b, b.options(upstream, "")) }

// through returns the sending of a request, which checks that its pictures had the fate that the
// row is about. It has had them read by then.
func through(client *http.Client, url, model string, l load, body []byte) func() {
	want := map[string]string{"blind": "inlined=0, described=%d, noted=0", "sighted": "inlined=%d, described=0, noted=0"}[model]
	want, tries := fmt.Sprintf(want, l.pictures), 30
	return func() {
		for got := post(client, url, body); l.pictures > 0 && !strings.HasPrefix(got, want); got = post(client, url, body) {
			if tries--; tries < 0 {
				panic(fmt.Sprintf("%s: the fates are %q, not %q", url, got, want))
			}
		}
		tries = 0
	}
}

// A workload is a request that a row is about. Its path picks the upstream's answer.
type workload struct {
	name, model string
	load        load
	path        string
}

var (
	workloads = []workload{
		{"8 MB, 10 known screenshots, blind", "blind", usual, ""},
		{"8 MB, 10 known screenshots, sighted", "sighted", usual, ""},
		{"200 KB of text", "blind", history, ""},
		{"1 KB", "blind", tiny, ""},
	}
	streams = []workload{
		{"a stream of 2,000 events", "blind", tiny, "/stream"},
		{"a stream of 50 events, 10 ms apart", "blind", tiny, "/paced"},
	}
)

// besideFloor prints a row for each wire, with a proxy and the floor in front of each upstream in turn.
func (b *bench) besideFloor(work workload, wires []string, options func(upstream string) rig.Options) {
	defer b.cleanUp(len(b.cleanups))
	var more []fake.Option
	if work.path != "" {
		more = append(more, fake.Stream())
	}
	rows := make([][]string, len(wires))
	for _, upstream := range []string{b.upstream + work.path, b.secure + work.path} {
		ours := b.binary.Serve(b, options(upstream))
		floor, floorURL := b.child("floor", upstream)
		for i, w := range wires {
			path, body := b.request(w, work.model, work.load, more...)
			got := compare(
				cpuOf(ours.PID(), through(http.DefaultClient, ours.URL+path, work.model, work.load, body)),
				cpuOf(floor.PID(), func() { post(http.DefaultClient, floorURL+path, body) }))
			rows[i] = append(rows[i], ms(got[0]), ms(got[1]), ratio(got[0], got[1]))
		}
	}
	for i, w := range wires {
		row(append([]string{work.name, w}, rows[i]...)...)
	}
}

func floorHeading(first string) {
	heading(first, "wire", "lendeye", "floor", "ratio", "lendeye, TLS", "floor, TLS", "ratio")
}

func (b *bench) proxy() {
	floorHeading("CPU ms a request")
	with := func(first string) func(string) rig.Options {
		return func(upstream string) rig.Options { return b.options(upstream, first) }
	}
	var all []string
	for _, w := range wire.Names() {
		all = append(all, string(w))
	}
	for _, work := range workloads {
		b.besideFloor(work, all, with(""))
	}
	for _, work := range streams {
		b.besideFloor(work, []string{"chat"}, with(""))
	}
	shared := workloads[0]
	shared.name += ", on Valkey"
	b.besideFloor(shared, []string{"chat"}, with(fmt.Sprintf("store = %q", rig.StartValkey(b).URL)))
	b.modelList()
	if b.hasOCR() {
		b.besideFloor(workload{"8 MB, 10 known frames, blind, measured and told as differences", "blind", loop, ""}, []string{"chat"}, b.readingLocally)
	}
}

func (b *bench) modelList() {
	ours := b.serve(b.upstream + "/listed")
	floor, floorURL := b.child("floor", b.upstream+"/listed")
	listing := func(url string) func() {
		return func() {
			resp := must(http.Get(url + "/v1/models"))
			defer resp.Body.Close()
			if sees := bytes.Contains(must(io.ReadAll(resp.Body)), []byte("image")); sees != (url == ours.URL) {
				panic(url + " gave the wrong list")
			}
		}
	}
	got := compare(cpuOf(ours.PID(), listing(ours.URL)), cpuOf(floor.PID(), listing(floorURL)))
	row("a list of 500 models, each patched", "chat", ms(got[0]), ms(got[1]), ratio(got[0], got[1]), "", "", "")
}

func (b *bench) growth() {
	heading("CPU ms a request", "a tenth", "usual", "ten times", "growth")
	small := []workload{{"2,000 small pictures, blind", "blind", icons, ""}, {"2,000 small pictures, sighted", "sighted", icons, ""}}
	for _, work := range slices.Concat(workloads[:3], small) {
		var subjects []subject
		mark := len(b.cleanups)
		for _, l := range []load{work.load.times(0.1), work.load, work.load.times(10)} {
			ours := b.serve(b.upstream)
			path, body := b.request("messages", work.model, l)
			subjects = append(subjects, cpuOf(ours.PID(), through(http.DefaultClient, ours.URL+path, work.model, l, body)))
		}
		got := compare(subjects...)
		row(work.name, ms(got[0]), ms(got[1]), ms(got[2]), ratio(got[2], got[1]))
		b.cleanUp(mark)
	}
}

func (b *bench) engine() *lendeye.Engine {
	config := must(lendeye.LoadConfig(b.file("library.toml", []byte(settings(b.upstream, b.upstream, "")))))
	engine := must(lendeye.New(lendeye.Options{Config: config, Home: must(os.MkdirTemp(b.dir, "")), Offline: true, Reach: lendeye.Anywhere}))
	b.Cleanup(func() { engine.Close() })
	return engine
}

func (b *bench) library() {
	heading("CPU ms a request", "as transport", "net/http alone", "added")
	client := &http.Client{Transport: b.engine()}
	for _, work := range workloads {
		path, body := b.request("chat", work.model, work.load)
		got := compare(
			cpuOf(os.Getpid(), through(client, "lendeye://main"+path, work.model, work.load, body)),
			cpuOf(os.Getpid(), func() { post(http.DefaultClient, b.upstream+path, body) }))
		row(work.name, ms(got[0]), ms(got[1]), ms(got[0]-got[1]))
	}
}
