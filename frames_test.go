package lendeye_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	xdraw "golang.org/x/image/draw"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

// newPageRig has PP-OCR, and an eye that reads a page's words truly.
func newPageRig(t *testing.T, model fake.Model, changes ...func(*lendeye.Config)) (*rig, sample.Page) {
	t.Helper()
	r, page := newRig(t, model, append(changes, func(c *lendeye.Config) { c.Eyes.OCR = nil })...), sample.NewPage(1)
	r.setUpPPOCR()
	r.eye.Script = answering(fake.Reading, fake.Reply{Text: strings.Repeat("A page: Plan and alerts, Alerts from each service, Monthly total, Cancel, Save changes. ", 4)})
	return r, page
}

// loop returns a conversation with one frame in each of the user's messages.
func loop(frames ...[]byte) (turns []fake.Option) {
	for _, frame := range frames {
		turns = append(turns, fake.Assistant(fake.Text("Show me.")), showing(frame))
	}
	return turns[1:]
}

func (r *rig) sendLoop(frames ...[]byte) []lendeye.Outcome {
	r.t.Helper()
	return r.send(lendeye.Chat, loop(frames...)...).ok(r.t, fmt.Sprintf("inlined=0, described=%d, noted=0", len(frames))).report.Attachments
}

func TestALoopOfSmallChangesIsToldAsDifferencesAndKeepsItsPrefix(t *testing.T) {
	r, page := newPageRig(t, blind)
	frames, told := [][]byte{page.PNG()}, ""
	r.sendLoop(frames...)
	for i := 1; i < 32; i++ {
		var want string
		switch page.Options = slices.Clone(page.Options); i % 3 {
		case 0:
			page.Lower, want = page.Lower+2, `Moved 2 px down: box "Save changes"`
		case 1:
			want = fmt.Sprintf(`"%s" -> "$%d.50"`, page.Total, 100+i)
			page.Total = fmt.Sprintf("$%d.50", 100+i)
		default:
			o := &page.Options[i%4]
			o.On, want = !o.On, `Changed checkbox "`+o.Label
		}
		frames = append(frames, page.PNG())
		got := r.sendLoop(frames...)
		wantIn(t, got[i].Told, want, "like "+got[i-1].ID)
		if whole := strings.Contains(got[i].Told, "Plan and alerts"); whole != (i == 16) {
			t.Errorf("frame %d is told whole: %v", i, whole)
		}
		before := told
		if told = lastTurn(t, r.upstream).Text; !strings.HasPrefix(told, before) {
			t.Fatalf("frame %d changed what came before it", i)
		}
	}
	wantCalls(t, r.eye, fake.Reading, 2)
	if len(told) > 900*len(frames) {
		t.Errorf("%d bytes a frame", len(told)/len(frames))
	}

	r.options.Config.Eyes.OCR = new(false)
	r.restart()
	if r.sendLoop(frames...); lastTurn(t, r.upstream).Text != told {
		t.Error("the replay differs")
	}
}

func TestAFrameIsReadWholeWhenItsDifferenceWouldNotDo(t *testing.T) {
	r, page := newPageRig(t, blind)
	first := page.PNG()
	page.Lower = 4
	moved := page.PNG()
	page.Logo = 1
	got := r.sendLoop(first, moved, moved, page.PNG())
	wantIn(t, got[0].Told, "eyes/looker", "[Measured from the pixels]", "checkbox on")
	wantNotIn(t, got[1].Told+got[2].Told, "eyes/looker")
	wantIn(t, got[2].Told, "is identical to "+got[1].ID)
	wantIn(t, got[3].Told, "eyes/looker", "Other pixels differ, in no measured text, box or control, at 520,204 80x80")
	wantCalls(t, r.eye, fake.Reading, 2)

	// The client has dropped the first.
	wantIn(t, r.sendLoop(moved)[0].Told, "eyes/looker", "546,330 144x40")

	if _, err := r.engine.Admin().Forget(t.Context(), got[0].ID); err != nil {
		t.Fatal(err)
	}
	if again := r.sendLoop(first, moved); !again[1].Fresh || again[1].Told != got[1].Told {
		t.Errorf("after its earlier picture was forgotten: %+v", again[1])
	}
}

func TestAnotherScreenOfTheSameSizeIsReadWhole(t *testing.T) {
	r, _ := newPageRig(t, blind, noEyes)
	code, chart := sample.New(sample.Code, 1).PNG, sample.New(sample.Bars, 1)
	got := r.sendLoop(code, chart.PNG, code)
	wantIn(t, got[1].Told, "Open tickets", `Bars, read off their axis to within a pixel or two: "`+chart.Facts[0].Label)
	wantNotIn(t, got[1].Told, got[0].ID)
	wantIn(t, got[2].Told, "is identical to "+got[0].ID)
}

func TestAFrameIsReadWholeWhenTheEarlierReadingIsCut(t *testing.T) {
	r, page := newPageRig(t, blind, noEyes)
	first := page.PNG()
	page.Lower = 4
	r.upstream.Script = func(c fake.Call) *fake.Reply {
		if c.Purpose == fake.Turn && !strings.Contains(c.Text, "to save room") {
			return new(refusing(400, "This model's maximum context length is 1000 tokens."))
		}
		return nil
	}
	got := r.send(lendeye.Chat, loop(first, page.PNG())...).ok(t, "inlined=0, described=1, noted=1, cut=1").report.Attachments
	wantIn(t, got[0].Told, "to save room")
	wantIn(t, got[1].Told, "Plan and alerts", "546,330 144x40")
}

func TestTwoPicturesAreComparedWithNoModelAlsoAtAnotherScale(t *testing.T) {
	r, page := newPageRig(t, blind)
	page.Button = "blue"
	small, err := png.Decode(bytes.NewReader(page.PNG()))
	if err != nil {
		t.Fatal(err)
	}
	large := image.NewRGBA(image.Rectangle{Max: small.Bounds().Max.Mul(2)})
	xdraw.NearestNeighbor.Scale(large, large.Rect, small, small.Bounds(), xdraw.Src, nil)
	var mockup bytes.Buffer
	if err := png.Encode(&mockup, large); err != nil {
		t.Fatal(err)
	}
	page.Button, page.Lower = "green", 6
	before, after := lendeye.File{Data: mockup.Bytes()}, lendeye.File{Data: page.PNG()}

	d, err := r.engine.Compare(t.Context(), before, after)
	want := lendeye.Change{What: "fill", Kind: "box", Label: "Save changes", Box: [4]int{546, 332, 144, 40}, Moved: [2]int{0, 6}, From: "#2563eb", To: "#15803d"}
	if err != nil || d.Scale != 0.5 || !slices.Equal(d.Changes, []lendeye.Change{want}) {
		t.Fatalf("got %+v, %v", d, err)
	}
	got, err := r.engine.Look(t.Context(), lendeye.Question{Files: []lendeye.File{before, after}})
	if err != nil || got[0].Told != d.Told {
		t.Errorf("a look: %+v, %v", got, err)
	}
	wantCalls(t, r.eye, fake.Reading, 0)

	got, err = r.engine.Look(t.Context(), lendeye.Question{Files: []lendeye.File{before, after}, Text: "Which is nicer?"})
	if err != nil {
		t.Fatal(err)
	}
	wantIn(t, got[0].Told, d.Told, "eyes/looker")
	if _, err := r.engine.Compare(t.Context(), before, lendeye.File{Name: "a.txt", Data: []byte("words")}); err == nil || !strings.Contains(err.Error(), "a.txt") {
		t.Errorf("with a text: %v", err)
	}
}

func TestARegionIsToldInFullDetailAndNoFurtherCallIsAdvised(t *testing.T) {
	r, page := newPageRig(t, blind, noEyes)
	q := lendeye.Question{Files: []lendeye.File{{Data: page.PNG()}}, Tools: lendeye.Tools{UnderstandMedia: "look"}}
	whole, err := r.engine.Look(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	wantIn(t, whole[0].Told, "call look", "and a region")
	q.Region = image.Rect(40, 185, 300, 275)
	part, err := r.engine.Look(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	wantIn(t, part[0].Told, "54,196 20x20", "54,244 20x20", page.Options[3].Label)
	wantNotIn(t, part[0].Told, "call look", "Save changes")
}

func TestAReadingWithoutMeasurementsGetsThemWithNoSideCall(t *testing.T) {
	r, page := newPageRig(t, blind)
	r.options.Config.Eyes.OCR = new(false)
	r.restart()
	wantNotIn(t, r.sendLoop(page.PNG())[0].Told, "Measured")
	r.options.Config.Eyes.OCR = nil
	r.restart()
	eventually(t, "measurements", func() bool { return strings.Contains(r.sendLoop(page.PNG())[0].Told, "[Measured from the pixels]") })
	wantIn(t, r.sendLoop(page.PNG())[0].Told, "eyes/looker")
	wantCalls(t, r.eye, fake.Reading, 1)
}

func TestMeasurementsAddLittleToATerminalCodeOrProse(t *testing.T) {
	r, _ := newPageRig(t, blind, noEyes)
	for _, kind := range []sample.Kind{sample.Terminal, sample.Code, sample.SmallPrint} {
		got, err := r.engine.Admin().ReadWith(t.Context(), lendeye.Ref{Model: lendeye.OCR}, sample.New(kind, 2).PNG)
		if text, measured, _ := strings.Cut(got.Told, "[Measured"); err != nil || !strings.Contains(measured, "Background") || 100*len(got.Told) > 115*len(text) {
			t.Errorf("%s: %v\n%s", kind, err, got.Told)
		}
	}
}
