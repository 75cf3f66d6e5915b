//go:build linux

package proofs

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

// meanwhile keeps some requests under way until they are answered or the test ends, and
// counts those that have ended.
func meanwhile(t *testing.T, n int, request func(i int) *http.Request) (ended *atomic.Int64) {
	var senders sync.WaitGroup
	t.Cleanup(senders.Wait)
	ended = new(atomic.Int64)
	for i := range n {
		req := request(i).WithContext(t.Context())
		senders.Go(func() {
			do(req)
			ended.Add(1)
		})
	}
	return ended
}

// promptly fails the test unless a request succeeds in a small part of the time for which
// its neighbours are stuck.
func promptly(t *testing.T, what, fates string, req *http.Request) {
	t.Helper()
	began := time.Now()
	a := do(req)
	t.Logf("%s took %v", what, since(began))
	if !a.is(fates) || time.Since(began) > 5*time.Second {
		t.Error(a)
	}
}

func TestNeighboursOfAHungEyeDoNotWait(t *testing.T) {
	eye, calls := newHung(t)
	p := lendeye.Serve(t, rig.Options{Config: settings(newSink(t, 0).url, eye)})
	meanwhile(t, 8, func(i int) *http.Request { return noise(i).request(p, "blind") })
	within(t, 20*time.Second, "the eye has some pictures", func() bool { return calls.Load() >= 4 })
	_, small := fake.Request("chat", "sighted", fake.User(fake.Image(fake.PNG(96, 64, 1))))
	promptly(t, "a small picture", inlined, request(p.URL+chatPath, bytes.NewReader(small)))
	promptly(t, "a large one", inlined, noise(100).request(p, "sighted"))
}

func TestNeighboursOfAStuckProviderDoNotWait(t *testing.T) {
	stuck, calls := newHung(t)
	p := lendeye.Serve(t, rig.Options{Config: settings(stuck, newSink(t, 0).url)})
	meanwhile(t, 64, func(int) *http.Request { return noise(0).request(p, "sighted") })
	within(t, 20*time.Second, "the provider has its fill", func() bool { return calls.Load() >= 16 })
	time.Sleep(time.Second)
	_, text := fake.Request("chat", "m", fake.User(fake.Text(strings.Repeat("words ", 100_000/6))))
	promptly(t, "100 kB of text", "", request(p.URL+"/p/other"+chatPath, bytes.NewReader(text)))
	large := noise(1).request(p, "m")
	large.URL.Path = "/p/other" + chatPath
	promptly(t, "a large picture", inlined, large)
}

func TestNeighboursOfALongQueueForOCRDoNotWait(t *testing.T) {
	const queued = 100
	p := lendeye.Serve(t, rig.Options{Config: fmt.Sprintf("[providers.main]\nbase_url = %q\nvision = false\n", newSink(t, 0).url)})
	screenshot := func(seed int) *http.Request {
		return request(p.URL+chatPath, bytes.NewReader(turn(fake.Image(sample.New(sample.Terminal, uint64(seed)).PNG))))
	}
	ended := meanwhile(t, queued, screenshot)
	within(t, 30*time.Second, "the queue moves", func() bool { return ended.Load() >= 4 })
	for n, key := range []string{"another", "dummy"} {
		req := screenshot(queued + n)
		req.Header.Set("Authorization", "Bearer "+key)
		promptly(t, "a screenshot under the key "+key, described, req)
	}
	if n := ended.Load(); n > queued/2 {
		t.Errorf("%d of the queue came first", n)
	}
}
