package main

import (
	"bufio"
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/fake"
)

var translatedWires = []string{"messages", "responses"}

// chatOnly returns the options of a proxy whose provider has only Chat.
func (b *bench) chatOnly(upstream string) rig.Options {
	const main = "[providers.main]\n"
	o := b.options(upstream, "")
	o.Config = strings.Replace(o.Config, main, main+"wires = ['chat']\n", 1)
	return o
}

// translation sets a translated request beside the same request through the floor, which translates nothing.
func (b *bench) translation() {
	floorHeading("CPU ms a request, translated to Chat")
	for _, work := range slices.Concat(workloads, streams) {
		b.besideFloor(work, translatedWires, b.chatOnly)
	}

	ours := b.binary.Serve(b, b.chatOnly(b.upstream+"/paced"))
	_, floorURL := b.child("floor", b.upstream+"/paced")
	for _, w := range translatedWires {
		path, body := b.request(w, "blind", tiny, fake.Stream())
		got, floor := delay(ours.URL+path, body), delay(floorURL+path, body)
		row("delay of a text event, one every "+pace.String()+" (wall)", w, ms(got), ms(floor), ratio(got, floor), "", "", "")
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
