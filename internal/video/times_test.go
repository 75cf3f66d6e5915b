package video

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestTimesSelectMoments(t *testing.T) {
	t.Parallel()
	survey := Survey{Length: 2 * time.Hour, Moments: []time.Duration{0, 12 * time.Second, 70 * time.Second}}
	for asked, want := range map[string]string{
		"":                       "[0s 12s 1m10s]",
		"1:05":                   "[1m5s]",
		"65.5s, 0":               "[0s 1m5.5s]",
		"1:02:03.25":             "[1h2m3.25s]",
		"0:10–0:30,12":           "[10s 12s]",
		"1:00-":                  "[1m0s 1m10s]",
		"2:00:01":                "there is no 2:00:01 in it: the video ends at 2:00:00",
		"30-10":                  "is not a time",
		"-5":                     "is not a time",
		"soon":                   "is not a time",
		strings.Repeat("1,", 17): "the limit is 16",
	} {
		times, err := ParseTimes(asked)
		var moments []time.Duration
		if err == nil {
			moments, err = survey.Within(times)
		}
		if got := fmt.Sprint(moments, err); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", asked, got, want)
		}
	}
}

func TestTooManyMomentsAreSpreadOverTheLength(t *testing.T) {
	t.Parallel()
	var steady []time.Duration
	for at := range time.Duration(100) {
		steady = append(steady, at)
	}
	kept := Spread(steady, 11)
	if len(kept) != 11 || kept[0] != 0 || kept[10] != 99 {
		t.Fatalf("kept %d", kept)
	}
	for i := range 10 {
		if kept[i+1]-kept[i] > 20 {
			t.Errorf("a wide gap in %d", kept)
		}
	}
	if got := Spread([]time.Duration{0, 10, 11, 12, 13, 40, 60}, 4); !slices.Equal(got, []time.Duration{0, 13, 40, 60}) {
		t.Errorf("of a burst, kept %d", got)
	}
}

func FuzzParsers(f *testing.F) {
	f.Add("1:05,0:10-0:30.5,7-")
	f.Add("#tb 0: 1/25\n#dimensions 0: 4x4\n#tb 1: 1/8000\n0, 0, 0, 1, 9, 0x0\n1, 0, 0, 80, 9, 0x0\n")
	f.Add("YUV4MPEG2 W3 H1 F4:1\nFRAME\n1234567FRAME\n~~~4567")
	f.Fuzz(func(t *testing.T, text string) {
		times, _ := ParseTimes(text)
		if slices.ContainsFunc(times, func(s stretch) bool { return s.from < 0 || s.to < s.from }) {
			t.Errorf("times %v", times)
		}
		var p probe
		if p.read(bufio.NewReader(strings.NewReader(text))) == nil && (p.length < 0 || p.length > maxLength) {
			t.Errorf("length %v", p.length)
		}
		w := watcher{step: 1}
		if w.read(bufio.NewReader(strings.NewReader(text))) == nil && !slices.IsSorted(w.moments) {
			t.Errorf("moments %v", w.moments)
		}
	})
}
