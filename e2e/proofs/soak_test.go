//go:build linux

package proofs

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/fake"
)

// The caller picks a turn's fault by its index in this header, so it knows which
// turns had none.
const faultHeader = "X-Fault"

func faults() []*fake.Reply {
	const broken = `{"error":{"type":"overloaded_error","message":"Overloaded"}}`
	return []*fake.Reply{
		{Status: http.StatusTooManyRequests, Body: `{"error":{"message":"Rate limit reached"}}`},
		{Status: http.StatusUnauthorized, Body: `{"error":{"message":"Invalid API key"}}`},
		{Status: http.StatusBadGateway, Body: "<html>Bad gateway</html>"},
		{Status: http.StatusOK, Body: `{"choices":[`},
		{InStream: true, Body: broken},
		{InStream: true, Hang: true},
		{Hang: true},
		{Delay: 3 * time.Second},
	}
}

// screenful returns a reading of 2 kB, as long as a screenshot's. With one-line
// readings, the store's copy in memory takes eight minutes to fill.
func screenful() string {
	var text strings.Builder
	for text.Len() < 2000 {
		fmt.Fprintf(&text, "Request %x took %d ms.\n", rand.Uint64(), rand.N(1000))
	}
	return text.String()
}

// faultyProvider fails the turns that ask for it and a fifth of all side calls.
func faultyProvider(t *testing.T) (url string) {
	faults := faults()
	provider := &fake.Provider{
		Forget: true,
		Models: map[string]fake.Model{
			"sees": {}, "reader": {}, "refuses": {Blind: true}, "drops": {DropsPictures: true}, "fussy": {MaxSide: 48},
		},
		Script: func(c fake.Call) *fake.Reply {
			if c.Purpose != fake.Turn && rand.N(5) == 0 {
				return faults[rand.N(len(faults))]
			}
			if i, err := strconv.Atoi(c.Header.Get(faultHeader)); err == nil && c.Purpose == fake.Turn {
				return faults[i]
			}
			if c.Purpose == fake.Reading {
				return &fake.Reply{Text: screenful()}
			}
			return nil
		},
	}
	return listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(faultHeader) != strconv.Itoa(len(faults)) {
			provider.ServeHTTP(w, r)
			return
		}
		_, _ = io.WriteString(w, "data: {") // one more fault: the connection is cut
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
}

type soak struct {
	*testing.T
	url           string
	pace          <-chan time.Time
	sound, faulty atomic.Int64
}

// converse holds one conversation, which gains a new picture each turn. It has a
// key of its own, so canaries and eyes never stay at rest, and whatever is kept
// for each key shows as growth.
func (s *soak) converse(random *rand.Rand) {
	wire := []string{"chat", "messages", "responses", "gemini", "ollama"}[random.IntN(5)]
	model := []string{"sees", "refuses", "drops", "fussy"}[random.IntN(4)]
	key := fmt.Sprint("key-", random.Uint64())
	var history []fake.Option
	if random.IntN(2) == 0 {
		history = append(history, fake.Stream())
	}
	for range 4 {
		<-s.pace
		history = append(history, fake.User(fake.Text("And this?"), fake.Image(fake.Noisy(72, 72, random.Uint32()))))
		path, body := fake.Request(wire, model, history...)
		history = append(history, fake.Assistant(fake.Text("ok")))
		req := request(s.url+path, bytes.NewReader(body))
		req.Header.Set("Authorization", "Bearer "+key)
		req.Header.Set("Anthropic-Version", "2023-06-01")
		if random.IntN(5) > 0 {
			s.sound.Add(1)
			if a := do(req); a.status != http.StatusOK || a.fates == "" {
				s.Errorf("a turn with no fault of its own failed, on %s to %q: %v", wire, model, a)
			}
			continue
		}
		s.faulty.Add(1)
		req.Header.Set(faultHeader, strconv.Itoa(random.IntN(len(faults())+1)))
		ctx, walkAway := context.WithTimeout(s.Context(), time.Duration(1+random.IntN(2000))*time.Millisecond)
		do(req.WithContext(ctx))
		walkAway()
	}
}

func TestTenMinutesOfFaultsLeaveMemoryAndGoroutinesFlat(t *testing.T) {
	const minutes, samplesAMinute = 10, 30
	p := lendeye.Serve(t, rig.Options{Config: fmt.Sprintf(`store_size = "32MB"
[providers.main]
base_url = %q
[eyes]
models = ["main/reader"]
ocr = false
deadline = "2s"
`, faultyProvider(t)+"/v1")})
	goroutines, files := metric(t, p, "go_goroutines"), metric(t, p, "process_open_fds")

	s := &soak{T: t, url: p.URL, pace: time.Tick(time.Second / 40)}
	end := time.Now().Add(minutes * time.Minute)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		together(32, func(i int) {
			for random := rand.New(rand.NewPCG(1, uint64(i))); time.Now().Before(end) && t.Context().Err() == nil; {
				s.converse(random)
			}
		})
	}()
	t.Cleanup(func() { <-ended })

	var memory []rig.Bytes
	var busy []int
	tick := time.Tick(time.Minute / samplesAMinute)
	for minute := range minutes {
		var rss, running []int
		for range samplesAMinute {
			<-tick
			rss, running = append(rss, int(p.RSS())), append(running, metric(t, p, "go_goroutines"))
		}
		memory, busy = append(memory, rig.Bytes(median(rss))), append(busy, median(running))
		t.Logf("minute %d: %v, %d goroutines", minute+1, memory[minute], busy[minute])
	}
	<-ended
	readings := metric(t, p, "lendeye_store_misses_total")
	t.Logf("%d turns, %d more with a fault, %d readings, %v of CPU", s.sound.Load(), s.faulty.Load(), readings, p.CPU())
	if readings < 1000 {
		t.Error("too few readings were made to prove anything")
	}
	// The first half fills the caches.
	if half, last := slices.Max(memory[:minutes/2]), memory[minutes-1]; last > half+half/10 {
		t.Errorf("memory grew from %v to %v in the second half", half, last)
	}
	if half, last := slices.Max(busy[:minutes/2]), busy[minutes-1]; last > half+half/4 {
		t.Errorf("goroutines grew from %d to %d in the second half", half, last)
	}

	// A side call that hangs is given up after two minutes, and then its idle connections.
	client.CloseIdleConnections()
	took := within(t, 5*time.Minute, "goroutines and open files are back where they began", func() bool {
		return metric(t, p, "go_goroutines") <= goroutines+2 && metric(t, p, "process_open_fds") <= files+4
	})
	took += within(t, 30*time.Second, "the idle proxy holds under 80 MB", func() bool { return p.RSS() < 80*rig.MB })
	t.Logf("%v later: %v, %d goroutines (%d at the start)", took, p.RSS(), metric(t, p, "go_goroutines"), goroutines)
}

func median(samples []int) int { return slices.Sorted(slices.Values(samples))[len(samples)/2] }
