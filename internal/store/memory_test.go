package store

import (
	"fmt"
	"testing"
	"time"
)

func TestTrimmingKeepsTheLatestReadingsAndAllThatIsUnwritten(t *testing.T) {
	readings, originals := Space{Kind: Readings}, Space{Kind: Originals}
	for keep, want := range map[bool]int{true: 1001, false: idleRecords + 1} {
		m := newMemory()
		m.hold(readings, Record{Name: "unwritten"}, offer, time.Now())
		for i := range 1000 {
			m.remember(readings, Record{Name: fmt.Sprint(i)})
			m.remember(originals, Record{Name: fmt.Sprint(i)})
		}
		m.trim(keep)
		left := m.names()
		if names := left[readings]; len(names) != want || names[0] != "unwritten" || names[want-1] != "999" || len(left[originals]) > 0 {
			t.Errorf("keeping %v: %d readings and %d originals are left", keep, len(names), len(left[originals]))
		}
	}
}
