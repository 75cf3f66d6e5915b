package prepare

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/picture"
)

const textPerTurn = 3000

// conversation returns a picture a turn, with the sizes that size gives.
func conversation(turns, width int, size func() int) []candidate {
	pictures := make([]candidate, turns)
	for i := range pictures {
		info := picture.Info{Format: picture.PNG, Width: width, Height: width * 9 / 16, Bytes: size()}
		pictures[i] = candidate{info: info, message: 2 * i, before: (i + 1) * textPerTurn}
	}
	return pictures
}

// worstCase returns the request's size and picture count if every picture and
// reading takes all that the plan allows it.
func worstCase(pictures []candidate, placed []placement, others int) (size, count int) {
	size = others
	for i, p := range placed {
		switch {
		case p.crowdedOut:
			size += readingBytes
		case p.limits.Allows(pictures[i].info):
			size, count = size+base64Size(pictures[i].info.Bytes), count+1
		default:
			size, count = size+base64Size(p.limits.MaxBytes), count+1
		}
	}
	return size, count
}

// sent reduces a placement to what the provider would see.
func sent(pictures []candidate, placed []placement) []placement {
	placed = slices.Clone(placed)
	for i, p := range placed {
		if p.crowdedOut || p.limits.Allows(pictures[i].info) {
			placed[i].limits = picture.Limits{}
		}
	}
	return placed
}

func TestALongConversationStaysWithinAnthropicsLimitsInFewSteps(t *testing.T) {
	limits := catalog.LimitsOf("anthropic", catalog.Model{})
	for _, width := range []int{1920, 2880} {
		for _, kilobytes := range []int{20, 150, 250, 400, 500, 608, 700, 1100, 3000, 6000} {
			t.Run(fmt.Sprintf("%d px, %d kB", width, kilobytes), func(t *testing.T) {
				random := rand.New(rand.NewPCG(1, uint64(kilobytes)))
				all := conversation(200, width, func() int { return kilobytes * (900 + random.IntN(200)) })
				var before []placement
				changes := 0
				for turn := 1; turn <= len(all); turn++ {
					pictures, others := all[:turn], turn*textPerTurn+500
					placed := plan(pictures, room{Limits: limits, others: others})
					if size, count := worstCase(pictures, placed, others); size > 32e6 || count > 100 {
						t.Fatalf("turn %d: %d pictures in %d bytes", turn, count, size)
					}
					if slices.ContainsFunc(placed[max(0, turn-10):], func(p placement) bool { return p.crowdedOut }) {
						t.Fatalf("turn %d: one of the newest ten is described", turn)
					}
					now := sent(pictures, placed)
					if turn > 1 && !reflect.DeepEqual(now[:turn-1], before) {
						changes++
					}
					before = now
				}
				if changes > 8 {
					t.Errorf("the prefix changed %d times", changes)
				}
			})
		}
	}
}

func TestAPlanKeepsToAnyLimitsAndLeavesWhatFitsAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 3))
	for range 2000 {
		pictures := conversation(1+random.IntN(60), 1000, func() int { return 1 + random.IntN(1<<random.IntN(23)) })
		for i := 1; i < len(pictures); i++ {
			pictures[i].message = pictures[i-1].message + random.IntN(2)
		}
		r := room{others: len(pictures) * textPerTurn, Limits: catalog.Limits{
			MaxPictures: random.IntN(30), MaxRequestBytes: random.IntN(2) * (1e6 + random.IntN(40e6)),
		}}
		placed := plan(pictures, r)
		size, count := worstCase(pictures, placed, r.others)
		if exceeds(size, r.MaxRequestBytes) || exceeds(count, r.MaxPictures) || count == 0 {
			t.Fatalf("%d of %d pictures in %d bytes under %+v", count, len(pictures), size, r)
		}
		untouched := make([]placement, len(pictures))
		size, count = worstCase(pictures, untouched, r.others)
		if !exceeds(size, r.MaxRequestBytes/100*97) && !exceeds(count, r.MaxPictures) && !reflect.DeepEqual(sent(pictures, placed), untouched) {
			t.Fatalf("%d pictures in %d bytes were changed under %+v", count, size, r)
		}
	}
}
