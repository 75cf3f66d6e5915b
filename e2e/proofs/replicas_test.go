//go:build linux

package proofs

import (
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/fake"
)

func replica(t *testing.T, store *rig.Valkey, upstream, eyes string) *rig.Proxy {
	return lendeye.Serve(t, rig.Options{Config: fmt.Sprintf("store = %q\n", store.URL) + settings(upstream, eyes)})
}

func storeIsUp(t *testing.T, p *rig.Proxy) func() bool {
	return func() bool { return metric(t, p, "lendeye_store_up") == 1 }
}

func TestTwoReplicasReadANewPictureOnce(t *testing.T) {
	store, upstream := rig.StartValkey(t), newMirror(t)
	// The instant eye makes a race likely, and the slow one outlasts a lease's term.
	for n, delay := range []time.Duration{0, 0, 0, 0, 0, 300 * time.Millisecond, 7 * time.Second} {
		eyes := newSink(t, delay)
		replicas := []*rig.Proxy{replica(t, store, upstream, eyes.url), replica(t, store, upstream, eyes.url)}
		answers := make([]answer, 50)
		together(len(answers), func(i int) { answers[i] = show(replicas[i%2], n) })
		for _, a := range answers {
			if !a.is(described) || a.body != answers[0].body {
				t.Fatalf("got %v\nand %v", a, answers[0])
			}
		}
		if calls := eyes.calls.Load(); calls != 1 {
			t.Errorf("an eye that takes %v got %d side calls, want 1", delay, calls)
		}
	}
}

func TestAnotherReplicaTakesOverFromOneKilledWhileReading(t *testing.T) {
	var calls atomic.Int64
	eyes := listen(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // or the caller's death would go unseen
		if r.Method == http.MethodPost && calls.Add(1) == 1 {
			<-r.Context().Done()
			return
		}
		say(w, fake.Report("A plain rectangle, read by the survivor."))
	})
	store, upstream := rig.StartValkey(t), newMirror(t)
	holder, survivor := replica(t, store, upstream, eyes), replica(t, store, upstream, eyes)
	go show(holder, 1)
	within(t, time.Minute, "the holder is reading", func() bool { return calls.Load() == 1 })

	answers := make(chan answer, 25)
	go together(cap(answers), func(int) { answers <- show(survivor, 1) })
	time.Sleep(2 * time.Second)
	if calls.Load() != 1 || len(answers) > 0 {
		t.Fatal("the other replica did not wait for the holder")
	}
	holder.Kill()
	killed := time.Now()
	for range cap(answers) {
		if a := <-answers; !a.is(described) {
			t.Fatal(a)
		}
	}
	t.Logf("all were answered %v after the kill", since(killed))
	if calls.Load() != 2 {
		t.Errorf("%d side calls, want the holder's and one more", calls.Load())
	}
}

func TestAStoppedValkeyFailsNoRequestAndIsPickedUpAgain(t *testing.T) {
	for name, stop := range map[string]func(*testing.T, *rig.Valkey) (resume func()){
		"killed": func(t *testing.T, v *rig.Valkey) func() {
			v.Kill()
			return func() { v.Start(t) }
		},
		"frozen": func(_ *testing.T, v *rig.Valkey) func() {
			v.Signal(syscall.SIGSTOP)
			return func() { v.Signal(syscall.SIGCONT) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			store, upstream, eyes := rig.StartValkey(t), newMirror(t), newSink(t, 0)
			early := replica(t, store, upstream, eyes.url)
			told := []string{mustShow(t, early, 0)}

			resume := stop(t, store)
			var slowest time.Duration
			for n := 1; n <= 100; n++ {
				began := time.Now()
				told = append(told, mustShow(t, early, n))
				slowest = max(slowest, since(began))
				time.Sleep(100 * time.Millisecond)
			}
			if mustShow(t, early, 0) != told[0] {
				t.Error("a reading changed while the store was away")
			}
			late := replica(t, store, upstream, eyes.url)
			mustShow(t, late, 101)
			if storeIsUp(t, early)() || slowest > 5*time.Second {
				t.Errorf("the outage does not show in /metrics, or held a request up for %v", slowest)
			}

			resume()
			back := within(t, time.Minute, "the store is picked up again", storeIsUp(t, early))
			within(t, time.Minute, "a replica that began without it finds it", storeIsUp(t, late))
			for n, want := range told {
				if mustShow(t, late, n) != want {
					t.Fatalf("reading %d did not reach the other replica", n)
				}
			}
			t.Logf("the slowest request took %v; the store was in use %v after its return", slowest, back)
		})
	}
}

func TestSIGTERMLetsAnswersFinish(t *testing.T) {
	upstream := newSink(t, 3*time.Second)
	p := lendeye.Serve(t, rig.Options{Config: settings(upstream.url, newSink(t, 0).url)})
	answers := make(chan answer, 20)
	go together(cap(answers), func(i int) { answers <- show(p, i) })
	within(t, time.Minute, "all are under way", func() bool { return int(upstream.calls.Load()) == cap(answers) })
	p.Signal(syscall.SIGTERM)
	for range cap(answers) {
		if a := <-answers; !a.is(described) {
			t.Error(a)
		}
	}
	check(t, p.Wait())
}

func TestARollingRestartBehindABalancerFailsNoRequest(t *testing.T) {
	store, upstream, eyes := rig.StartValkey(t), newSink(t, 50*time.Millisecond), newSink(t, 0)
	var chosen atomic.Pointer[rig.Proxy]
	chosen.Store(replica(t, store, upstream.url, eyes.url))
	ready := func(p *rig.Proxy) bool {
		req := request(p.URL+"/readyz", nil)
		req.Method = http.MethodGet
		return do(req).status == http.StatusOK
	}

	var done atomic.Bool
	var clients sync.WaitGroup
	defer clients.Wait()
	defer done.Store(true)
	for n := range 16 {
		clients.Go(func() {
			for !done.Load() {
				if a := show(chosen.Load(), n); !a.is(described) {
					t.Error(a)
					return
				}
			}
		})
	}
	for range 3 {
		old, next := chosen.Load(), replica(t, store, upstream.url, eyes.url)
		within(t, time.Minute, "both are ready", func() bool { return ready(old) && ready(next) })
		old.Signal(syscall.SIGTERM)
		within(t, time.Minute, "the old one is unready", func() bool { return !ready(old) })
		time.Sleep(3 * time.Second) // a balancer waits for a few failed checks
		chosen.Store(next)
		check(t, old.Wait())
	}
	t.Logf("%d turns", upstream.calls.Load())
	if calls := eyes.calls.Load(); calls != 16 {
		t.Errorf("%d side calls for 16 pictures", calls)
	}
}
