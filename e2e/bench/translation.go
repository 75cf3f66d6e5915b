package main

import (
	"bufio"
	"bytes"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/fake"
)

var translatedWires = []string{"messages", "responses"}

// serveChatOnly starts a proxy whose provider has only Chat.
func (b *bench) serveChatOnly(upstream string) *rig.Proxy {
	const main = "[providers.main]\n"
	return b.binary.Serve(b, rig.Options{Config: strings.Replace(settings(upstream, b.upstream, ""), main, main+"wires = ['chat']\n", 1)})
}

// translation sets a translated request beside the same request through the floor, which translates nothing.
func (b *bench) translation() {
	heading("CPU ms a request, translated to Chat", "from", "lendeye", "floor", "ratio", "target")
	measure := func(upstream string, work workload, more ...fake.Option) {
		ours := b.serveChatOnly(upstream)
		floor, floorURL := b.child("floor", upstream)
		for _, w := range translatedWires {
			path, body := b.request(w, work.model, work.load, more...)
			got := compare(
				cpuOf(ours.PID(), through(http.DefaultClient, ours.URL+path, work.model, work.load, body)),
				cpuOf(floor.PID(), func() { post(http.DefaultClient, floorURL+path, body) }))
			row(work.name, w, ms(got[0]), ms(got[1]), ratio(got[0], got[1]), work.target)
		}
	}
	for i, target := range []string{"1.5x", "", "4x", ""} {
		work := workloads[i]
		work.target = target
		measure(b.upstream, work)
	}
	measure(b.upstream+"/stream", workload{"a stream of 2,000 events", "blind", tiny, ""}, fake.Stream())

	ours := b.serveChatOnly(b.upstream + "/paced")
	_, floorURL := b.child("floor", b.upstream+"/paced")
	for _, w := range translatedWires {
		path, body := b.request(w, "blind", tiny, fake.Stream())
		got, floor := delay(ours.URL+path, body), delay(floorURL+path, body)
		row("delay of a text event, one every "+pace.String()+" (wall)", w, ms(got), ms(floor), ratio(got, floor), "")
	}
}

var sentAt = regexp.MustCompile(`"at(\d+) "`)

// delay returns the median time that a paced stream's text takes from the upstream to the client.
func delay(url string, body []byte) time.Duration {
	resp := must(http.Post(url, "application/json", bytes.NewReader(body)))
	defer resp.Body.Close()
	var delays []time.Duration
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		if sent := sentAt.FindStringSubmatch(lines.Text()); sent != nil {
			delays = append(delays, time.Since(time.Unix(0, must(strconv.ParseInt(sent[1], 10, 64)))))
		}
	}
	return median(delays)
}
