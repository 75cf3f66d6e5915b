package lendeye_test

import (
	"bytes"
	"fmt"
	"image"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/wire"
)

// A saga is a random conversation that grows by a turn at a time.
type saga struct {
	random   *rand.Rand
	turns    []fake.Option
	pictures [][]byte
	broken   int
	words    []string
}

func (s *saga) grow() {
	var parts []fake.Part
	for range 1 + s.random.IntN(4) {
		switch s.random.IntN(7) {
		case 0, 1, 2:
			s.pictures = append(s.pictures, shot(s.random.IntN(12)))
			parts = append(parts, fake.Image(s.pictures[len(s.pictures)-1]))
		case 3:
			s.broken++
			parts = append(parts, fake.ImageAs("image/png", shot(1)[:60]))
		default:
			s.words = append(s.words, fmt.Sprintf("word-%d \"é\\<", len(s.words)))
			parts = append(parts, fake.Text(s.words[len(s.words)-1]))
		}
	}
	switch {
	case len(s.turns) == 0:
		s.turns = append(s.turns, fake.User(parts...))
	case s.random.IntN(2) == 0:
		s.turns = append(s.turns, fake.ToolResult("tool", parts...))
	default:
		s.turns = append(s.turns, fake.Assistant(fake.Text("ok")), fake.User(parts...))
	}
}

// Each request is one that the strict fake would take without its pictures.
func TestAnyConversationIsAcceptedLosesNothingAndKeepsItsPrefix(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w lendeye.Wire) {
		t.Parallel()
		for _, sees := range []bool{true, false} {
			t.Run(fmt.Sprint("sees ", sees), func(t *testing.T) {
				r := newRig(t, fake.Model{Blind: !sees}, vision(sees))
				for seed := range uint64(12) {
					s := saga{random: rand.New(rand.NewPCG(seed, 1))}
					var before []byte
					for range 4 {
						s.grow()
						x := r.send(w, s.turns...)
						if x.status != 200 || x.report.Attempts != 1 || x.report.Count(lendeye.Noted) != s.broken || len(x.report.Attachments) != len(s.pictures)+s.broken {
							t.Fatalf("seed %d: %d after %d calls, %s: %s", seed, x.status, x.report.Attempts, x.report.Summary(), x.body)
						}
						call := lastTurn(t, r.upstream)
						s.wantDelivered(t, call, sees)
						if !bytes.HasPrefix(call.Body, before) {
							t.Fatalf("seed %d: the prefix changed from\n%s\nto\n%s", seed, before, call.Body)
						}
						before = call.Body[:bytes.LastIndexByte(call.Body, ']')]
					}
				}
			})
		}
	})
}

func (s *saga) wantDelivered(t *testing.T, call fake.Call, sees bool) {
	t.Helper()
	wantIn(t, call.Text, s.words...)
	if got := strings.Count(call.Text, "corrupt"); got != s.broken {
		t.Errorf("%d notes for %d broken pictures", got, s.broken)
	}
	if !sees {
		if got := strings.Count(call.Text, "<reading "); got != len(s.pictures) {
			t.Errorf("%d readings for %d pictures", got, len(s.pictures))
		}
		return
	}
	if len(call.Pictures) != len(s.pictures) {
		t.Fatalf("%d of %d pictures arrived", len(call.Pictures), len(s.pictures))
	}
	for i, p := range call.Pictures {
		if !bytes.Equal(p.Data, s.pictures[i]) {
			t.Errorf("picture %d changed or moved", i)
		}
	}
}

// fussy returns a model with a few faults that nothing announces.
func fussy(w lendeye.Wire, random *rand.Rand) (m fake.Model) {
	faults := []func(){
		func() { m.Blind = true },
		func() { m.StringContent = w == lendeye.Chat },
		func() { m.NoToolPictures = true },
		func() { m.NoPDF = true },
		func() { m.Formats = []string{"jpeg"} },
		func() { m.Formats = []string{"webp"} },
		func() { m.MaxSide = 16 + random.IntN(400) },
		func() { m.MinSide = 16 + random.IntN(400) },
		func() { m.MaxBase64 = 50 + random.IntN(1000) },
		func() { m.MaxPictures = 1 + random.IntN(3) },
		func() { m.MaxPerMessage = 1 },
		func() { m.ManyAfter, m.ManySide = 2, 16+random.IntN(80) },
	}
	for range 1 + random.IntN(4) {
		faults[random.IntN(len(faults))]()
	}
	words := []string{"Request rejected (E77)"}
	if !m.StringContent { // which refuses text too, and so would not blame a picture
		words = append(words, "Could not process image", "Image is too large")
	}
	if random.IntN(2) == 0 {
		m.Refusal = new(refusing([]int{400, 422, 500}[random.IntN(3)], words[random.IntN(len(words))]))
	}
	return m
}

func TestNoMixOfHiddenLimitsEndsAConversation(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		setting func(*lendeye.Config)
		scans   bool
	}{
		"unknown":             {setting: func(*lendeye.Config) {}},
		"without the canary":  {setting: func(c *lendeye.Config) { c.Canary = new(false) }},
		"said to take it all": {mainProvider(lendeye.Provider{Abilities: lendeye.Abilities{Vision: new(true), PDF: new(true)}}), true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fake.Model{}, test.setting)
			var conversations []func()
			for seed := range 30 {
				w, model := lendeye.Wire(wire.Names()[seed%len(wire.Names())]), fmt.Sprint("seed-", seed)
				s := &saga{random: rand.New(rand.NewPCG(uint64(seed), uint64(len(name))))}
				r.upstream.Models[model] = fussy(w, s.random)
				conversations = append(conversations, func() { s.wantEveryTurnTaken(r, w, model, test.scans && w != lendeye.Ollama) })
			}
			for _, converse := range conversations {
				converse()
			}
		})
	}
}

func (s *saga) wantEveryTurnTaken(r *rig, w lendeye.Wire, model string, scans bool) {
	documents := 0
	for range 4 {
		if scans && s.random.IntN(4) == 0 {
			scan := doctest.ScannedPDF(image.NewGray(image.Rect(0, 0, 60, 80)))
			s.turns = append(s.turns, fake.User(fake.File("scan.pdf", "application/pdf", scan)))
			documents++
		}
		// Some turns go elsewhere, so that old pictures are new here.
		for n := 1 + s.random.IntN(3); n > 0 || len(s.pictures) == 0; n-- {
			s.grow()
		}
		x := r.sendTo(upstream, w, model, s.turns...)
		if x.status != 200 || len(x.report.Attachments) != len(s.pictures)+s.broken+documents {
			r.t.Errorf("%s, %+v: %d after %q, %s: %s", model, r.upstream.Models[model], x.status, x.report.Repairs, x.report.Summary(), x.body)
			return
		}
		wantIn(r.t, lastTurn(r.t, r.upstream).Text, s.words...)
	}
}

// A hostile provider has limits and habits that it does not announce, beyond those of a fussy model.
type hostile struct {
	mostBytes  int    // past which it hangs up
	dead, blot string // a URL that it cannot fetch, and text that it does not take
}

func (h hostile) refuses(w http.ResponseWriter, _ *http.Request, body []byte) bool {
	switch {
	case h.mostBytes > 0 && len(body) > h.mostBytes:
		panic(http.ErrAbortHandler)
	case h.dead != "" && bytes.Contains(body, []byte(h.dead)):
		http.Error(w, `{"error":{"message":"403 Forbidden for `+h.dead+`"}}`, http.StatusForbidden)
	case h.blot != "" && bytes.Contains(body, []byte(h.blot)):
		http.Error(w, `{"error":{"message":"Request rejected (E77)"}}`, http.StatusBadRequest)
	default:
		return false
	}
	return true
}

// Each request is one that the provider would take with its attachments cut to short notes.
func TestATurnThatWouldPassWithNotesPasses(t *testing.T) {
	t.Parallel()
	const deadURL = "http://127.0.0.1:1/floorplan.png"
	wires := append(wire.Names(), wire.Messages, wire.Responses)
	for seed := range 28 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := &saga{random: rand.New(rand.NewPCG(uint64(seed), 7))}
			w, translated := lendeye.Wire(wires[seed%len(wires)]), seed%len(wires) >= len(wire.Names())
			model := fussy(w, s.random)
			model.MaxPromptTokens, model.NoUserAfterTool = 1500+s.random.IntN(3000), s.random.IntN(3) == 0
			var h hostile
			if s.random.IntN(2) == 0 {
				h.mostBytes = 70_000
			}
			if s.random.IntN(3) == 0 {
				h.blot = []string{"<reading", `\u003creading`, `"text":" "`}[s.random.IntN(3)]
			}
			if s.random.IntN(2) == 0 && w != lendeye.Ollama {
				h.dead = deadURL
				s.turns = append(s.turns, fake.User(fake.Text("A plan."), fake.ImageURL(deadURL)))
			}
			r := newRig(t, model)
			r.upstream.ChatOnly = translated
			r.front(h.refuses)
			wordyEye(r)
			for turn := range 3 {
				s.grow()
				parts := []fake.Part{fake.Text(" "), fake.Image(fake.Noisy(130, 110, uint32(turn)))}
				if w != lendeye.Ollama && s.random.IntN(2) == 0 {
					parts[1] = fake.File("a.log", "text/plain", longText(300+turn))
				}
				s.turns = append(s.turns, fake.Assistant(fake.Text("ok")), fake.User(parts...))
				if x := r.send(w, s.turns...); x.status != 200 {
					t.Fatalf("turn %d on %s, %+v, %+v: %d after %q: %s", turn, w, model, h, x.status, x.report.Repairs, x.body)
				}
				wantIn(t, lastTurn(t, r.upstream).Text, s.words...)
			}
		})
	}
}
