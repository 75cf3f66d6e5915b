package dashboard

import (
	"cmp"
	"context"
	"net/http"

	"github.com/lendeye/lendeye"
)

// withEyes returns a context with the eyes of the request that the query names. Without one that is
// still listed, they are those of the owner's latest.
func (a *api) withEyes(r *http.Request) context.Context {
	if request, err := a.listed(r, r.URL.Query().Get("request")); err == nil && request.Kind == sent {
		return lendeye.WithEyesOf(r.Context(), request.Report)
	}
	return a.journal.WithLatestEyes(r.Context())
}

func (a *api) readers(w http.ResponseWriter, r *http.Request, id string) error {
	names, err := a.admin.ReaderNames(a.withEyes(r), id)
	if err != nil {
		return err
	}
	return writeJSON(w, append([]string{}, names...))
}

// reread answers whether the reading has changed.
func (a *api) reread(w http.ResponseWriter, r *http.Request, id string) error {
	before, err := a.lastReading(r.Context(), id)
	if err != nil {
		return err
	}
	if _, err := a.admin.RereadWith(a.withEyes(r), id, r.URL.Query().Get("reader")); err != nil {
		return err
	}
	after, err := a.lastReading(r.Context(), id)
	if err != nil {
		return err
	}
	return writeJSON(w, after.By != before.By || after.Told != before.Told)
}

// lastReading returns an attachment's stored reading, even if a correction stands in for it.
func (a *api) lastReading(ctx context.Context, id string) (lendeye.Outcome, error) {
	found, err := a.admin.Stored(ctx, id)
	if err != nil {
		return lendeye.Outcome{}, err
	}
	return *cmp.Or(found[0].Replaced, &found[0].Outcome), nil
}

func (a *api) correct(w http.ResponseWriter, r *http.Request, id string) error {
	text, err := readBody(w, r, lendeye.MaxCorrectionBytes+1)
	if err != nil {
		return err
	}
	if _, err := a.admin.Correct(r.Context(), id, string(text)); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (a *api) uncorrect(w http.ResponseWriter, r *http.Request, id string) error {
	if err := a.admin.Uncorrect(r.Context(), id); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
