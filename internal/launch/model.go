package launch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lendeye/lendeye/internal/wire"
)

// A Model is the one model that gets all of a client's requests. The proxy sees to that, and
// holds its key, so the client is only told what it is talking to.
type Model struct {
	Provider, Name string
	// URL is the provider's base URL, and holds no secret.
	URL string
	// Wires are those on which the provider can serve a client, the best first.
	Wires []wire.Name
	// Window and MaxOutput are in tokens, and zero if unknown.
	Window, MaxOutput int
}

func (m *Model) wireFor(c client) (wire.Name, error) {
	if i := slices.IndexFunc(m.Wires, func(w wire.Name) bool { return slices.Contains(c.wires, w) }); i >= 0 {
		return m.Wires[i], nil
	}
	return "", fmt.Errorf("%s cannot use %s/%s: it speaks %s, which lendeye cannot translate to that provider's %s. "+
		"Choose another client or provider, or if %[2]s does speak %[4]s, list that in its `wires` setting",
		c.name, m.Provider, m.Name, c.wires[0], m.Wires[0])
}

// limits returns the window and the output limit, for a client that has to be given both.
func (m *Model) limits() (window, maxOutput int) {
	window = cmp.Or(m.Window, 128_000)
	return window, min(cmp.Or(m.MaxOutput, 8192), window/4)
}

// dropModelFlag takes the user's own choice of a model out of the flags.
func (p *planner) dropModelFlag(names ...string) {
	if theirs := last(p.args.take(names...)); theirs != "" && theirs != p.Model.Name {
		p.warn("%s %s is left out: every request goes to %s/%s", names[0], theirs, p.Model.Provider, p.Model.Name)
	}
}
