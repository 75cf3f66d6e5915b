package dashboard

import (
	"net/http"
	"slices"

	"github.com/lendeye/lendeye"
)

type health struct {
	Verdicts  []lendeye.Target         `json:"verdicts"`
	Providers []lendeye.ProviderStatus `json:"providers"`
	Eyes      []lendeye.EyeStatus      `json:"eyes"`
	Spent     lendeye.Spending         `json:"spent"`
	Store     string                   `json:"store"`
	StoreUp   bool                     `json:"store_up"`
	OCR       string                   `json:"ocr"`
	// Wires are those that clients can use at the proxy's bare address, and Tokens says that they need one.
	Wires  []lendeye.Wire `json:"wires"`
	Tokens bool           `json:"tokens"`
}

func (a *api) health(w http.ResponseWriter, r *http.Request) error {
	store := a.admin.Store(r.Context())
	wires, _ := a.admin.WiresAt(a.upstream) // there are none without an upstream or a default provider
	return writeJSON(w, health{
		Verdicts: a.verdicts(r), Providers: a.admin.Providers(), Eyes: a.admin.EyeStatuses(a.withEyes(r)),
		Spent: a.admin.Spent(r.Context()), Store: store.Backend, StoreUp: store.Err == nil, OCR: a.admin.OCR(), Wires: wires, Tokens: owner(r) != "",
	})
}

func (a *api) verdicts(r *http.Request) []lendeye.Target {
	verdicts := a.journal.verdicts(owner(r))
	if owner(r) != "" { // under tokens, proofs would tell what others are using
		return verdicts
	}
	for _, proof := range a.admin.Proven(r.Context()) {
		if i := slices.IndexFunc(verdicts, named(proof)); i < 0 {
			verdicts = append(verdicts, proof)
		} else if verdicts[i].Verdict == lendeye.Unknown {
			verdicts[i] = proof
		}
	}
	return verdicts
}
