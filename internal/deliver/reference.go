package deliver

import (
	"slices"

	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/sight"
)

// references returns the files that go as a URL or an id.
func (c contents) references() []prepare.InlinedFile {
	return slices.DeleteFunc(slices.Clone(c.Files), func(f prepare.InlinedFile) bool { return f.Reference == "" })
}

// named returns the references that an error names.
func (c contents) named(r refusal.Refusal) []prepare.InlinedFile {
	return slices.DeleteFunc(c.references(), func(f prepare.InlinedFile) bool { return !r.NamesReference(f.Reference) })
}

// judged returns a refusal in the light of what was refused: one that is about a reference is no
// fault of the key or the endpoint, whatever its status.
func (c contents) judged(r refusal.Refusal) refusal.Refusal {
	byID := slices.ContainsFunc(c.Files, func(f prepare.InlinedFile) bool { return f.Reference != "" && !f.URL })
	if len(c.named(r)) > 0 && r.Class != refusal.PictureURL || byID && r.SaysFileIsGone() {
		r.Class = refusal.Reference
	}
	return r
}

// withoutReferences lists the repairs for a reference that the provider cannot open. Files expire
// together, so after the first, all but the newest message's go at once.
func (r rejection) withoutReferences() []repair {
	all, named := r.contents.references(), r.contents.named(r.refusal)
	older := slices.DeleteFunc(slices.Clone(all), func(f prepare.InlinedFile) bool { return f.Message == all[len(all)-1].Message })
	sets := [][]prepare.InlinedFile{named, older, all}
	if r.repairsLeft == 1 {
		sets = sets[2:]
	} else if r.repairsLeft < mostRepairs-1 {
		sets[0] = slices.Concat(named, older)
	}
	var list []repair
	for _, set := range sets {
		list = append(list, repair{name: "drop reference", lesson: sight.Lessons{Refused: ids(set)}, adds: true})
	}
	return list
}
