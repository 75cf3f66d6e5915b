package store_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lendeye/lendeye/internal/store"
)

func TestARecordReadsBackAsItWasWrittenAfterARestart(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o store.Options) {
		var c clock
		o.Now = c.now
		first := open(t, o)
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		r := store.Record{Name: "名 'a\"", Value: []byte("\x00\xff"), Rank: -3, Expires: c.now().Add(time.Hour)}
		offered := first.Offer(ended, readings, r)
		first.Put(ended, readings, store.Record{Name: "empty"})
		check(t, first.Close())

		r.Size, r.Created, r.Used = 2, c.now(), c.now()
		empty := store.Record{Name: "empty", Value: []byte{}, Created: c.now(), Used: c.now()}
		got := append(open(t, o).Get(ended, readings, r.Name, "missing", "empty", r.Name), offered)
		if diff := cmp.Diff([]store.Record{r, {Name: "missing"}, empty, r, r}, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestTheFirstOfferWinsUntilAHigherRankComes(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o store.Options) {
		replicas := []*store.Store{open(t, o), open(t, o)}
		for i, step := range []struct {
			value  string
			rank   int
			winner string
		}{{"ocr", 1, "ocr"}, {"other ocr", 1, "ocr"}, {"note", 0, "ocr"}, {"model", 2, "model"}, {"ocr", 1, "model"}} {
			got := replicas[i%2].Offer(t.Context(), readings, store.Record{Name: "a", Value: []byte(step.value), Rank: step.rank})
			want(t, "the winner after "+step.value, string(got.Value), step.winner)
		}
		replicas[0].Put(t.Context(), readings, record("a", "forced"))
		want(t, "after Put", values(t, replicas[1], readings, "a"), "forced")
	})
}

func TestAnExpiredRecordIsGone(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o store.Options) {
		var c clock
		o.Now = c.now
		s := open(t, o)
		s.Put(t.Context(), facts, store.Record{Name: "a", Value: []byte("old"), Rank: 9, Expires: c.now().Add(time.Hour)})
		s.Put(t.Context(), store.Space{Kind: store.Facts, Owner: "x"}, store.Record{Name: "a", Expires: c.now().Add(time.Hour)})
		c.advance(time.Hour)
		want(t, "Get", values(t, s, facts, "a"), "-")
		want(t, "List", names(t, s, facts, ""), "")
		want(t, "a lower offer", string(s.Offer(t.Context(), facts, record("a", "new")).Value), "new")
		check(t, s.Close())

		owners, err := open(t, o).Owners(t.Context())
		check(t, err)
		want(t, "owners that are left", fmt.Sprintf("%q", owners), `[""]`)
	})
}

func TestSpacesDoNotSeeEachOther(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o store.Options) {
		s := open(t, o)
		spaces := []store.Space{readings, facts, {Kind: store.Facts, Owner: "a"}, {Kind: store.Facts, Owner: "a0"}, {Kind: store.Facts, Owner: "a:fact:"}}
		for i, sp := range spaces {
			s.Put(t.Context(), sp, record("x", fmt.Sprint(i)))
		}
		owners, err := s.Owners(t.Context())
		check(t, err)
		want(t, "owners", strings.Join(owners, ","), ",a,a0,a:fact:")
		for i, sp := range spaces {
			want(t, "Get", values(t, s, sp, "x"), fmt.Sprint(i))
			want(t, "List", names(t, s, sp, ""), "x")
			n, err := s.Delete(t.Context(), sp, "")
			check(t, err)
			want(t, "deleted", n, 1)
		}
	})
}

func TestAPrefixIsTextAndADeletionIsSeenAtOnce(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o store.Options) {
		s, other := open(t, o), open(t, o)
		for _, name := range []string{"ab", "a%", "a*é", "a*", "a_", "A*", "b"} {
			s.Put(t.Context(), readings, record(name, "v"))
		}
		want(t, "prefix a", names(t, s, readings, "a"), "a% a* a*é a_ ab")
		want(t, "prefix a%", names(t, s, readings, "a%"), "a%")
		n, err := other.Delete(t.Context(), readings, "a*")
		check(t, err)
		want(t, "deleted", n, 2)
		want(t, "afterwards", values(t, s, readings, "a*", "a*é", "ab", "A*"), "- - v v")
	})
}

func TestListAndDeleteGoPastOneBatch(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o store.Options) {
		s := open(t, o)
		for i := range 510 {
			s.Put(t.Context(), readings, record(fmt.Sprint(i), "v"))
		}
		want(t, "listed", len(strings.Fields(names(t, s, readings, ""))), 510)
		n, err := s.Delete(t.Context(), readings, "")
		check(t, err)
		want(t, "deleted", n, 510)
	})
}

func TestOriginalsAreListedWithoutTheirValues(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o store.Options) {
		s := open(t, o)
		for sp, value := range map[store.Space]string{originals: "", readings: "pixels"} {
			s.Put(t.Context(), sp, record("a", "pixels"))
			listed, err := s.List(t.Context(), sp, "")
			check(t, err)
			want(t, "size", listed[0].Size, 6)
			want(t, "value", string(listed[0].Value), value)
		}
	})
}

func TestBrowsingReadsOnlyWhatItAsksForAndMarksNoUse(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o store.Options) {
		var c clock
		o.Now = c.now
		s := open(t, o)
		s.Put(t.Context(), readings, record("a", "text"))
		s.Put(t.Context(), readings, store.Record{Name: "b", Value: []byte("brief"), Expires: c.now().Add(time.Hour)})
		c.advance(48 * time.Hour)
		peeked, err := s.Peek(t.Context(), readings, "a", "b", "c")
		check(t, err)
		want(t, "values", fmt.Sprintf("%s,%s,%s", peeked[0].Value, peeked[1].Value, peeked[2].Value), "text,,")
		index, err := s.Index(t.Context(), readings)
		check(t, err)
		want(t, "index", fmt.Sprint(len(index), index[0].Size, len(index[0].Value), index[0].Used.Equal(index[0].Created)), "1 4 0 true")
	})
}

func TestUseIsMarkedOnceADay(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o store.Options) {
		var c clock
		o.Now = c.now
		s, start := open(t, o), c.now()
		s.Put(t.Context(), readings, record("a", "v"))
		for _, marked := range []time.Duration{0, 26 * time.Hour, 26 * time.Hour} {
			c.advance(13 * time.Hour)
			want(t, "Get", values(t, s, readings, "a"), "v")
			listed, err := s.List(t.Context(), readings, "")
			check(t, err)
			want(t, "used", listed[0].Used.Sub(start), marked)
		}
	})
}

func TestTheCapEvictsOriginalsFirstAndNeverARecentReading(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o store.Options) {
		var c clock
		o.Now = c.now
		s := open(t, o)
		large := strings.Repeat("x", 100_000)
		for _, name := range []string{"stale", "used"} {
			s.Put(t.Context(), readings, record(name, large))
		}
		c.advance(60 * day)
		s.Get(t.Context(), readings, "used")
		for _, name := range []string{"older", "newer"} {
			s.Put(t.Context(), originals, record(name, large))
			c.advance(11 * time.Hour)
		}
		s.Get(t.Context(), readings, "used") // too soon to be marked again
		c.advance(30 * day)

		for _, step := range []struct {
			maxBytes            int64
			originals, readings string
		}{{490_000, "newer older", "stale used"}, {390_000, "newer", "stale used"}, {290_000, "", "stale used"}, {1, "", "used"}} {
			o.MaxBytes = step.maxBytes
			check(t, open(t, o).Close())
			want(t, fmt.Sprint("originals under ", o.MaxBytes), names(t, s, originals, ""), step.originals)
			want(t, fmt.Sprint("readings under ", o.MaxBytes), names(t, s, readings, ""), step.readings)
		}
	})
}

func TestTheCapHoldsWhileTheStoreIsOpen(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o store.Options) {
		o.MaxBytes = 190_000
		s := open(t, o)
		for i := range 5 {
			s.Put(t.Context(), originals, record(fmt.Sprint(i), strings.Repeat("x", 100_000)))
		}
		eventually(t, "one original is left", func() bool { return names(t, s, originals, "") == "4" })
	})
}

func TestMissingNamesWhatIsAbsentOrHasExpired(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o store.Options) {
		var c clock
		o.Now = c.now
		s := open(t, o)
		s.Put(t.Context(), originals, record("kept", "v"))
		s.Put(t.Context(), readings, record("elsewhere", "v"))
		s.Put(t.Context(), originals, store.Record{Name: "brief", Expires: c.now().Add(time.Hour)})
		missing := func() string { return strings.Join(s.Missing(originals, "brief", "elsewhere", "kept"), " ") }
		want(t, "at first", missing(), "elsewhere")
		c.advance(time.Hour)
		want(t, "an hour later", missing(), "brief elsewhere")
	})
}

func TestARetentionReachesOriginalsThatWereStoredWithoutOne(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o store.Options) {
		var c clock
		o.Now = c.now
		s := open(t, o)
		s.Put(t.Context(), originals, record("old", "v"))
		s.Put(t.Context(), readings, record("old", "v"))
		c.advance(2 * day)
		s.Put(t.Context(), originals, record("new", "v"))
		s.Retain(day)
		eventually(t, "the old original is gone", func() bool { return names(t, s, originals, "") == "new" })
		want(t, "readings", names(t, s, readings, ""), "old")
	})
}

func TestALeaseHasOneHolder(t *testing.T) {
	onEachBackend(t, func(t *testing.T, o store.Options) {
		s, other := open(t, o), open(t, o)
		granted := func(s *store.Store, sp store.Space) bool {
			release, ok := s.Lease(t.Context(), sp, "a")
			t.Cleanup(release)
			return ok
		}
		release, ok := s.Lease(t.Context(), readings, "a")
		want(t, "the first", ok, true)
		want(t, "the same process", granted(s, readings), false)
		want(t, "another process", granted(other, readings), false)
		want(t, "another space", granted(other, facts), true)
		release()
		want(t, "after release", granted(other, readings), true)
		release()
		want(t, "after a second release", granted(s, readings), false)
	})
}

func TestABadURLIsRefusedWithoutQuotingIt(t *testing.T) {
	for _, url := range []string{"http://:secret@127.0.0.1", "valkey://:sec/secret@127.0.0.1", "redis://:secret@127.0.0.1/x", "valkey://", "secret"} {
		if _, err := store.Open(store.Options{URL: url}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("Open(%q) = %v", url, err)
		}
	}
}

func BenchmarkGet(b *testing.B) {
	for backend, place := range backends {
		s := open(b, place(b))
		var stored []string
		for i := range 200 {
			stored = append(stored, fmt.Sprintf("%064x", i))
			s.Put(b.Context(), readings, record(stored[i], strings.Repeat("x", 2000)))
		}
		for _, n := range []int{1, 10, 200} {
			b.Run(fmt.Sprint(backend, "/", n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					s.Get(b.Context(), readings, stored[:n]...)
				}
			})
		}
	}
}

func BenchmarkOpenToFirstAnswer(b *testing.B) {
	for backend, place := range backends {
		o := place(b)
		b.Run(backend, func(b *testing.B) {
			for b.Loop() {
				s := open(b, o)
				s.Get(b.Context(), readings, "a")
				b.StopTimer()
				check(b, s.Close())
				b.StartTimer()
			}
		})
	}
}

func TestAStoreInMemoryKeepsRanksAndOwners(t *testing.T) {
	s := open(t, store.Options{URL: store.InMemory})
	for _, rank := range []int{1, 0, 2, 2} {
		s.Offer(t.Context(), readings, store.Record{Name: "a/1", Value: fmt.Append(nil, rank), Rank: rank})
	}
	s.Put(t.Context(), readings, record("b", "other"))
	want(t, "the winner", values(t, s, readings, "a/1"), "2")
	want(t, "List", names(t, s, readings, "a/"), "a/1")
	want(t, "another owner's", values(t, s, store.Space{Kind: store.Readings, Owner: "x"}, "b"), "-")
}
