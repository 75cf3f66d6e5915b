package lendeye_test

import (
	"bytes"
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
)

func TestOneConversationsHopelessErrorCostsNoOtherItsRepair(t *testing.T) {
	vague := refusing(400, "Invalid API parameter")
	r := newRig(t, fake.Model{NoToolPictures: true, Refusal: &vague}, mainProvider(lendeye.Provider{Abilities: lendeye.Abilities{Vision: new(true), ToolPictures: new(true)}}))
	r.upstream.Script = func(c fake.Call) *fake.Reply {
		if bytes.Contains(c.Body, []byte("hopeless")) {
			return &vague
		}
		return nil
	}
	screenshot := fake.ToolResult("screenshot", fake.Image(shot(1)))
	r.send(lendeye.Messages, fake.System("hopeless"), hello, screenshot)
	r.send(lendeye.Messages, hello, screenshot).ok(t, oneInlined)
}

func TestForgettingInAnyProcessEndsEveryPause(t *testing.T) {
	r := newRig(t, fake.Model{MaxSide: 2000}, vision(true))
	var failing atomic.Bool
	failing.Store(true)
	r.upstream.Script = func(fake.Call) *fake.Reply {
		if failing.Load() {
			return new(refusing(400, "At least one of the image dimensions exceed max allowed size: 2000 pixels"))
		}
		return nil
	}
	r.eye.Script = whileSet(&failing, refusing(429, "Too many requests"))
	turn := func() exchange { return r.send(lendeye.Chat, showing(fake.PNG(2400, 900, 1))) }
	turn()
	failing.Store(false)
	if x := turn(); x.report.Attempts != 1 {
		t.Fatalf("the same request took %d calls again", x.report.Attempts)
	}
	if _, err := r.open().Admin().ForgetVerdicts(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	turn().ok(t, oneInlined)
	if got, _ := r.engine.Describe(t.Context(), lendeye.File{Data: shot(1)}); got[0].By != "eyes/looker" {
		t.Errorf("the eye is still passed over: %+v", got[0])
	}
}

func TestAPictureThatMakesTheEyeFailCostsNoOtherItsReading(t *testing.T) {
	for _, status := range []int{500, 502, 504} {
		t.Run(http.StatusText(status), func(t *testing.T) { wantOnlyItsOwnReadingLost(t, status) })
	}
}

func wantOnlyItsOwnReadingLost(t *testing.T, status int) {
	r := newRig(t, blind, vision(false))
	r.eye.Script = func(c fake.Call) *fake.Reply {
		if c.Pictures[0].Width == 77 {
			return new(refusing(status, http.StatusText(status)))
		}
		return nil
	}
	odd := func(seed uint32) { r.send(lendeye.Chat, showing(fake.PNG(77, 77, seed))).ok(t, oneNoted) }
	odd(1)
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)

	// Three in a row make it the eye's fault, but only for their owner.
	odd(2)
	odd(3)
	odd(4)
	r.send(lendeye.Chat, showing(shot(2))).ok(t, oneNoted)
	path, body := fake.Request("chat", "m", showing(shot(2)))
	r.post(lendeye.WithOwner(t.Context(), "another"), upstream+path, lendeye.Chat, body, nil).ok(t, oneDescribed)
}

// inBackground sends requests that stay under way until the test ends.
func (r *rig) inBackground(address string, bodies ...[]byte) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var senders sync.WaitGroup
	r.t.Cleanup(func() {
		cancel()
		senders.Wait()
	})
	for _, body := range bodies {
		senders.Go(func() { r.post(ctx, address, lendeye.Chat, body, nil) })
	}
}

func TestACallersQueueForAnEyeDoesNotStandBeforeAnothersPicture(t *testing.T) {
	const ollama, queued = "http://localhost:11434", 20
	r := newRig(t, blind, vision(false), provider("eyes", lendeye.Provider{BaseURL: ollama + "/v1", Abilities: vouched}))
	next := make(chan struct{})
	r.serve(ollama, r.eye).Script = func(fake.Call) *fake.Reply {
		select {
		case <-next:
		case <-t.Context().Done():
		}
		return nil
	}
	for i := range queued {
		path, body := fake.Request("chat", "m", showing(shot(i)))
		r.inBackground(upstream+path, body)
	}
	stored := func(n int) func() bool {
		return func() bool {
			all, _ := r.engine.Admin().Stored(t.Context(), "")
			return len(all) == n
		}
	}
	eventually(t, "the first caller's pictures are in", stored(queued))
	answered := make(chan exchange)
	go func() {
		path, body := fake.Request("chat", "m", showing(shot(queued)))
		answered <- r.post(t.Context(), upstream+path, lendeye.Chat, body, http.Header{"Authorization": {"Bearer another"}})
	}()
	eventually(t, "the other's is in", stored(queued+1))
	for range queued / 2 {
		time.Sleep(10 * time.Millisecond) // so that its reading has joined the queue
		next <- struct{}{}
	}
	select {
	case x := <-answered:
		x.ok(t, oneDescribed)
	case <-time.After(20 * time.Second):
		t.Errorf("it was not answered after %d readings", queued/2)
	}
}

func TestPicturesThatHangAnEyeLeaveItSeatsForAnotherCaller(t *testing.T) {
	r := newRig(t, blind, vision(false))
	var hung atomic.Int64
	r.eye.Script = func(c fake.Call) *fake.Reply {
		if c.Pictures[0].Width == 77 {
			hung.Add(1)
			<-t.Context().Done()
		}
		return nil
	}
	for i := range uint32(30) {
		path, body := fake.Request("chat", "m", showing(fake.PNG(77, 77, i)))
		r.inBackground(upstream+path, body)
	}
	eventually(t, "the first caller has all its seats", func() bool { return hung.Load() >= 16 })
	path, body := fake.Request("chat", "m", showing(shot(1)))
	r.post(t.Context(), upstream+path, lendeye.Chat, body, http.Header{"Authorization": {"Bearer another"}}).ok(t, oneDescribed)
	if hung.Load() != 16 {
		t.Errorf("one caller took %d seats", hung.Load())
	}
}

// A counting transport counts the calls of CloseIdleConnections.
type counting struct {
	http.RoundTripper
	closed int
}

func (c *counting) CloseIdleConnections() { c.closed++ }

func TestClosingLeavesTheCallersConnectionsAlone(t *testing.T) {
	r := newRig(t, blind)
	transport := &counting{RoundTripper: r}
	r.options.Transport = transport
	if err := r.open().Close(); err != nil || transport.closed > 0 {
		t.Errorf("its connections were closed %d times (%v)", transport.closed, err)
	}
}
