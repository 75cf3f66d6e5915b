package document

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Pages selects sections of a document. The zero value selects them all.
type Pages struct {
	spans    []span
	question string
}

// Asking narrows the selection to the passages that match a question, unless that is empty.
func (p Pages) Asking(question string) Pages { return Pages{p.spans, question} }

type span struct{ first, last int }

const toTheEnd = math.MaxInt

// ParsePages reads a page range such as "3", "1-5" or "2,4,7-". An empty one
// selects every page.
func ParsePages(s string) (Pages, error) {
	var p Pages
	plain := strings.NewReplacer("–", "-", "—", "-", "−", "-", "，", ",").Replace(s)
	for item := range strings.SplitSeq(plain, ",") {
		if strings.TrimSpace(item) == "" {
			continue
		}
		from, to, isRange := strings.Cut(item, "-")
		first := number(from)
		last := first
		if isRange {
			last = number(to)
			if strings.TrimSpace(to) == "" {
				last = toTheEnd
			}
		}
		if first < 1 || last < first {
			return Pages{}, fmt.Errorf(`%q is not a page range: count from 1, as in "3", "1-5" or "2,4,7-"`, s)
		}
		p.spans = append(p.spans, span{first, last})
	}
	return p, nil
}

// String returns the range as [ParsePages] reads it.
func (p Pages) String() string {
	items := make([]string, len(p.spans))
	for i, s := range p.spans {
		switch s.last {
		case s.first:
			items[i] = strconv.Itoa(s.first)
		case toTheEnd:
			items[i] = fmt.Sprintf("%d-", s.first)
		default:
			items[i] = fmt.Sprintf("%d-%d", s.first, s.last)
		}
	}
	return strings.Join(items, ",")
}

// numbers lists the selected pages that exist, once each and in order.
func (p Pages) numbers(total int) []int {
	var list []int
	for n := 1; n <= total; n++ {
		if p.spans == nil || slices.ContainsFunc(p.spans, func(s span) bool { return s.first <= n && n <= s.last }) {
			list = append(list, n)
		}
	}
	return list
}

// ranges writes ascending numbers as a page range.
func ranges(numbers []int) string {
	var p Pages
	for i, n := range numbers {
		if i > 0 && n == numbers[i-1]+1 {
			p.spans[len(p.spans)-1].last = n
		} else {
			p.spans = append(p.spans, span{n, n})
		}
	}
	return p.String()
}
