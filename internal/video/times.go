package video

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/wording"
)

// MostFrames is the most that are shown of a video at once.
const MostFrames = 16

// Times selects moments and stretches of a video. Nil selects all of it.
type Times []stretch

type stretch struct{ from, to time.Duration }

const toTheEnd = math.MaxInt64

var clock = regexp.MustCompile(`^\s*(?:(?:(\d{1,2}):)?(\d{1,3}):)?(\d{1,5}(?:\.\d+)?)s?\s*$`)

// ParseTimes reads times such as "1:05", "65.5" or "0:10-0:30,2:00-".
func ParseTimes(s string) (Times, error) {
	var times Times
	for item := range strings.SplitSeq(strings.ReplaceAll(s, "–", "-"), ",") {
		if strings.TrimSpace(item) == "" {
			continue
		}
		first, last, isStretch := strings.Cut(item, "-")
		t := stretch{parseTime(first), parseTime(last)}
		if !isStretch {
			t.to = t.from
		} else if strings.TrimSpace(last) == "" {
			t.to = toTheEnd
		}
		if t.from < 0 || t.to < t.from {
			return nil, fmt.Errorf(`%q is not a time in a video: give a moment or a stretch, as in "1:05", "65.5" or "0:10-0:30"`, s)
		}
		times = append(times, t)
	}
	if len(times) > MostFrames {
		return nil, fmt.Errorf("%d times in a video are too many: the limit is %d", len(times), MostFrames)
	}
	return times, nil
}

// parseTime is negative for what is no time.
func parseTime(s string) time.Duration {
	fields := clock.FindStringSubmatch(s)
	if fields == nil {
		return -1
	}
	seconds := 0.0
	for _, field := range fields[1:] {
		n, _ := strconv.ParseFloat(field, 64) // one that is left out is zero
		seconds = seconds*60 + n
	}
	return time.Duration(math.Round(seconds*1000)) * time.Millisecond
}

// Within returns, in order, the start of each stretch and the survey's moments inside it.
func (s Survey) Within(times Times) ([]time.Duration, error) {
	if times == nil {
		return slices.Clone(s.Moments), nil
	}
	var moments []time.Duration
	for _, t := range times {
		if t.from > s.Length {
			return nil, wording.NoSuchMoment(t.from, s.Length)
		}
		moments = append(moments, t.from)
		for _, at := range s.Moments {
			if t.from < at && at <= t.to {
				moments = append(moments, at)
			}
		}
	}
	slices.Sort(moments)
	return slices.Compact(moments), nil
}

// Spread returns at most n of some moments, though always the first and the last. Those that
// the next follows soonest go first, so that what stays is spread out, and was shown for longest.
func Spread(moments []time.Duration, n int) []time.Duration {
	kept := slices.Clone(moments)
	for len(kept) > max(n, 2) {
		cost := func(i int) time.Duration { return (kept[i+1] - kept[i]) + (kept[i+1]-kept[i-1])/2 }
		briefest := 1
		for i := 2; i < len(kept)-1; i++ {
			if cost(i) < cost(briefest) {
				briefest = i
			}
		}
		kept = slices.Delete(kept, briefest, briefest+1)
	}
	return kept
}
