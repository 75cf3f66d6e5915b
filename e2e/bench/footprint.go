package main

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/fake"
)

func (b *bench) footprint() {
	heading("", "lendeye", "floor")
	path, body := b.request("chat", "blind", tiny)
	var ours, floors []time.Duration
	var proxy *rig.Proxy
	var floor *rig.Process
	for range rounds {
		began := time.Now()
		proxy = b.serve(b.upstream)
		post(http.DefaultClient, proxy.URL+path, body)
		ours, began = append(ours, time.Since(began)), time.Now()
		var url string
		floor, url = b.child("floor", b.upstream)
		post(http.DefaultClient, url+path, body)
		floors = append(floors, time.Since(began))
	}
	row("start to first answer, ms", ms(median(ours)), ms(median(floors)))
	time.Sleep(2 * time.Second)
	row("idle", resting(proxy.Process), resting(floor))

	for _, work := range workloads[:2] {
		proxy := b.serve(b.upstream + "/2s")
		path, body := b.request("chat", work.model, work.load)
		crowd(32, through(http.DefaultClient, proxy.URL+path, work.model, work.load, body))
		row("peak of 32 concurrent 8 MB requests, "+work.model, proxy.PeakRSS().String(), "")
		time.Sleep(15 * time.Second)
		row("15 s later", resting(proxy.Process), "")
	}
	if b.hasOCR() {
		proxy := b.binary.Serve(b, b.readingLocally(b.upstream))
		screen, _ := screenshot(b.seed, 1920, 1080, false)
		path, body := fake.Request("chat", "blind", fake.User(fake.Image(screen)))
		post(http.DefaultClient, proxy.URL+path, body)
		time.Sleep(90 * time.Second)
		row("90 s after a screenshot was read locally", resting(proxy.Process), "")
	}
}

func resting(p *rig.Process) string {
	return fmt.Sprintf("%s, %s private, %d children", p.RSS(), p.Private(), len(p.Children()))
}

func crowd(n int, do func()) {
	var wg sync.WaitGroup
	for range n {
		wg.Go(do)
	}
	wg.Wait()
}
