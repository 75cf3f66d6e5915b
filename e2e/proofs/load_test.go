//go:build linux

package proofs

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/fake"
)

func TestTenThousandStreamsArriveUncut(t *testing.T) {
	const streams, atOnce = 10_000, 100
	events := func(n int) (all []string) {
		for i := range 1 + n%20 {
			all = append(all, fmt.Sprintf("data: {\"choices\":[{\"delta\":{\"content\":\"%d/%d %s\"}}]}\n\n", n, i, strings.Repeat("x", n*i%5000)))
		}
		return append(all, "data: [DONE]\n\n")
	}
	upstream := listen(t, func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.Header.Get("X-Stream"))
		_, _ = io.Copy(io.Discard, r.Body) // a failure shows at the client
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events(n) {
			_, _ = io.WriteString(w, event)
			w.(http.Flusher).Flush()
		}
	})
	p := lendeye.Serve(t, rig.Options{Config: settings(upstream, newSink(t, 0).url)})
	picture := fake.User(fake.Image(fake.Noisy(72, 72, 1)))
	_, plain := fake.Request("chat", "blind", fake.Stream(), fake.User(fake.Text("Hello")))
	_, sighted := fake.Request("chat", "sighted", fake.Stream(), picture)
	_, blind := fake.Request("chat", "blind", fake.Stream(), picture)
	kinds := []struct {
		path, fates string
		body        []byte
	}{{chatPath, "", plain}, {chatPath, inlined, sighted}, {chatPath, described, blind}, {"/v1/unknown", "", sighted}}

	var cut atomic.Int64
	together(atOnce, func(first int) {
		for n := first * streams / atOnce; n < (first+1)*streams/atOnce; n++ {
			kind := kinds[n%len(kinds)]
			req := request(p.URL+kind.path, bytes.NewReader(kind.body))
			req.Header.Set("X-Stream", strconv.Itoa(n))
			if a := do(req); (!a.is(kind.fates) || a.body != strings.Join(events(n), "")) && cut.Add(1) <= 3 {
				t.Errorf("stream %d to %s: %v", n, kind.path, a)
			}
		}
	})
	t.Logf("%d cut; %v of CPU, a peak of %v", cut.Load(), p.CPU(), p.PeakRSS())
}

// A variant is a PNG of 6 MB, and so 8 MB in base64. All variants share their
// pixels and differ in a comment, so that hundreds cost the test no memory.
type variant struct{ pixels, ending []byte }

var sharedPixels = sync.OnceValues(func() (encoded, rest []byte) {
	file := fake.Noisy(1414, 1414, 1)
	file = file[:len(file)-12] // IEND
	whole := len(file) / 3 * 3
	return base64.StdEncoding.AppendEncode(nil, file[:whole]), file[whole:]
})

func noise(n int) variant {
	pixels, rest := sharedPixels()
	ending := bytes.Join([][]byte{rest, chunk("tEXt", fmt.Appendf(nil, "Comment\x00%d", n)), chunk("IEND", nil)}, nil)
	return variant{pixels, base64.StdEncoding.AppendEncode(nil, ending)}
}

// chunk returns one chunk of a PNG.
func chunk(kind string, data []byte) []byte {
	be, named := binary.BigEndian, append([]byte(kind), data...)
	return be.AppendUint32(append(be.AppendUint32(nil, uint32(len(data))), named...), crc32.ChecksumIEEE(named))
}

// in returns a Chat request with the picture.
func (v variant) in(model string) *net.Buffers {
	opening := `{"model":"` + model + `","messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,`
	return &net.Buffers{[]byte(opening), v.pixels, v.ending, []byte(`"}}]}]}`)}
}

func (v variant) request(p *rig.Proxy, model string) *http.Request {
	body := v.in(model)
	req := request(p.URL+chatPath, body)
	for _, piece := range *body {
		req.ContentLength += int64(len(piece))
	}
	return req
}

func (v variant) send(p *rig.Proxy, model string, chunked bool) answer {
	req := v.request(p, model)
	if chunked {
		req.ContentLength = -1
	}
	return do(req)
}

func TestConcurrentLargeRequestsAllSucceedInBoundedMemory(t *testing.T) {
	for _, c := range []struct {
		name, model, fates string
		fresh, chunked     bool
	}{
		{"a known picture, sighted", "sighted", inlined, false, false},
		{"a known picture, blind", "blind", described, false, false},
		{"a known picture, blind, chunked", "blind", described, false, true},
		{"new pictures, sighted", "sighted", inlined, true, false},
		{"new pictures, blind", "blind", described, true, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			const requests, limit = 256, 600 * rig.MB
			upstream, eyes := newSink(t, 500*time.Millisecond), newSink(t, 500*time.Millisecond)
			p := lendeye.Serve(t, rig.Options{Config: settings(upstream.url, eyes.url)})
			if a := noise(0).send(p, c.model, false); !a.is(c.fates) {
				t.Fatal(a)
			}
			began, spent := time.Now(), p.CPU()
			var failed atomic.Int64
			together(requests, func(n int) {
				picture := noise(0)
				if c.fresh {
					picture = noise(1 + n)
				}
				if a := picture.send(p, c.model, c.chunked); !a.is(c.fates) && failed.Add(1) <= 3 {
					t.Error(a)
				}
			})
			t.Logf("%d failed; a peak of %v; %v, %v of CPU", failed.Load(), p.PeakRSS(), since(began), p.CPU()-spent)
			if p.PeakRSS() >= limit {
				t.Errorf("the peak is not under %v", limit)
			}
			if c.fates == inlined && upstream.bytes.Load() < requests*8e6 {
				t.Errorf("the provider got only %d bytes", upstream.bytes.Load())
			}
			within(t, time.Minute, "the memory is given back", func() bool { return p.RSS() < 100*rig.MB })
		})
	}
}

// A stream may last minutes, and a client need not read it.
func TestOpenStreamsHoldNoRequestBodies(t *testing.T) {
	const streams = 256
	upstream := listen(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // a failure shows at the client
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"Hm"}}]}`+"\n\n")
		w.(http.Flusher).Flush()
		if r.Method == http.MethodPost {
			<-r.Context().Done()
		}
	})
	p := lendeye.Serve(t, rig.Options{Config: settings(upstream, newSink(t, 0).url)})
	_, body := fake.Request("chat", "sighted", fake.Stream(), fake.User(fake.Image(fake.Noisy(72, 72, 1))))
	spaces := bytes.Repeat([]byte(" "), 14e6)
	together(streams, func(n int) {
		padding := spaces[:2e6+n*12e6/streams] // mixed sizes, or a few buffers would serve them all
		req := request(p.URL+chatPath, &net.Buffers{padding, body})
		req.ContentLength = int64(len(padding) + len(body))
		resp, err := client.Do(req)
		if err != nil {
			t.Error(err)
			return
		}
		t.Cleanup(func() { resp.Body.Close() })
		if resp.Header.Get("Lendeye-Attachments") != inlined {
			t.Errorf("stream %d: %s, %v", n, resp.Status, resp.Header)
		}
	})
	if t.Logf("a peak of %v", p.PeakRSS()); p.PeakRSS() >= 600*rig.MB {
		t.Error("the peak is not under 600 MB")
	}
}

func TestSlowClientsKeepNobodyOut(t *testing.T) {
	const slow, declared = 200, 16_000_000 // together, twelve times the memory for bodies
	for _, c := range []struct {
		name        string
		first, drip int // bytes at once, and then ten times a second
	}{
		{"stalled after the headers", 0, 0},
		{"stalled in the body", 100_000, 0},
		{"trickling", 100_000, 1000},
		{"stalled before the last byte", declared - 1, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := lendeye.Serve(t, rig.Options{Config: settings(newSink(t, 0).url, newSink(t, 0).url)})
			if a := noise(0).send(p, "sighted", false); !a.is(inlined) {
				t.Fatal(a)
			}
			filler := bytes.Repeat([]byte(" "), max(c.first, c.drip))
			var sent, dripping sync.WaitGroup
			t.Cleanup(dripping.Wait)
			for range slow {
				conn, err := net.Dial("tcp", strings.TrimPrefix(p.URL, "http://"))
				check(t, err)
				t.Cleanup(func() { conn.Close() })
				sent.Add(1)
				dripping.Go(func() {
					fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", chatPath, declared)
					_, err := conn.Write(filler[:c.first])
					sent.Done()
					for err == nil && t.Context().Err() == nil {
						time.Sleep(100 * time.Millisecond)
						_, err = conn.Write(filler[:c.drip])
					}
				})
			}
			sent.Wait()

			began := time.Now()
			mustShow(t, p, 1)
			small := since(began)
			began = time.Now()
			together(8, func(int) {
				if a := noise(0).send(p, "sighted", false); !a.is(inlined) {
					t.Error(a)
				}
			})
			large := since(began)
			t.Logf("a small request took %v and eight large ones %v; a peak of %v", small, large, p.PeakRSS())
			// A stalled sender is dropped only after a minute, so that cannot be what let these in.
			if small > 2*time.Second || large > 10*time.Second || p.PeakRSS() >= 600*rig.MB {
				t.Error("that is too slow or too much")
			}
		})
	}
}
