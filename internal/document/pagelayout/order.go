package pagelayout

import (
	"slices"
)

// A placed block is one with its box at hand.
type placed struct {
	Block
	Box
	size float64 // the height of its first line, or zero if it stands apart as a table does
}

// downwards puts each block ahead of those that were drawn earlier and lie under
// it: browsers draw positioned text last, and word processors draw footers first.
func downwards(all []placed) []placed {
	const mostBlocks = 1000 // more are scattered labels, and slow to sort
	if len(all) > mostBlocks {
		return all
	}
	var order, behind []placed
	for _, next := range all {
		at := slices.IndexFunc(order, func(p placed) bool { return next.isAbove(p) && p.Overlap(next.Box).Width() > 0 })
		if at < 0 {
			// A footer that one column has passed is passed by the next too.
			if at = len(order); next.isAbove(behind...) {
				at -= len(behind)
			}
		}
		var ahead []placed
		ahead, behind = next.pass(order[at:])
		order = append(append(append(order[:at], ahead...), next), behind...)
	}
	return order
}

func (b placed) isAbove(others ...placed) bool {
	return !slices.ContainsFunc(others, func(p placed) bool { return p.Top < b.Bottom-1 || p.Top <= b.Top })
}

// pass divides the blocks that b would overtake, so that columns stay whole: one
// to its left stays ahead of it, and one to its right goes behind.
func (b placed) pass(others []placed) (ahead, behind []placed) {
	isTopmost, reach := b.isAbove(others...), b.Box
	for _, p := range others {
		switch {
		case isTopmost, b.isAbove(p) && p.Overlap(reach).Width() > 0:
			behind, reach = append(behind, p), reach.Union(p.Box)
		case p.Left >= b.Right:
			behind = append(behind, p)
		default:
			ahead = append(ahead, p)
		}
	}
	return ahead, behind
}
