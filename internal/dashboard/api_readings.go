package dashboard

import (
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
	names, err := a.admin.Readers(a.withEyes(r), id)
	if err != nil {
		return err
	}
	return writeJSON(w, append([]string{}, names...))
}

// reread answers whether the reading has changed.
func (a *api) reread(w http.ResponseWriter, r *http.Request, id string) error {
	_, changed, err := a.admin.RereadWith(a.withEyes(r), id, r.URL.Query().Get("reader"))
	if err != nil {
		return err
	}
	return writeJSON(w, changed)
}

func (a *api) correct(w http.ResponseWriter, r *http.Request, id string) error {
	text, err := readBody(w, r, lendeye.MaxCorrection+1)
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
