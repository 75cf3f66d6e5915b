package dashboard

import (
	"context"
	"errors"
	"net/http"

	"github.com/lendeye/lendeye"
)

// pageSize is how many stored attachments are listed at a time.
const pageSize = 24

func (a *api) search(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	found, err := a.admin.Search(r.Context(), lendeye.Search{Words: query.Get("q"), After: query.Get("after"), Limit: pageSize})
	if err != nil {
		return err
	}
	return writeJSON(w, found)
}

func (a *api) stored(w http.ResponseWriter, r *http.Request, id string) error {
	found, err := a.admin.Stored(r.Context(), id)
	if err != nil {
		return err
	}
	return writeJSON(w, found[0])
}

// picture serves what one of the engine's calls draws of an attachment.
func picture(draw func(ctx context.Context, id string) (mediaType string, data []byte, err error)) action {
	return byID(func(w http.ResponseWriter, r *http.Request, id string) error {
		mediaType, data, err := draw(r.Context(), id)
		if err != nil {
			return err
		}
		w.Header().Set("Content-Type", mediaType)
		_, _ = w.Write(data) // the caller has gone
		return nil
	})
}

func (a *api) boxes(w http.ResponseWriter, r *http.Request, id string) error {
	measured, err := a.engine.Measure(r.Context(), lendeye.File{Path: id})
	if err != nil {
		return err
	}
	return writeJSON(w, measured)
}

func (a *api) changes(w http.ResponseWriter, r *http.Request, id string) error {
	before, err := pathID(r, "before")
	if err != nil {
		return err
	}
	difference, err := a.engine.Compare(r.Context(), lendeye.File{Path: before}, lendeye.File{Path: id})
	if err != nil {
		return err
	}
	return writeJSON(w, difference)
}

func (a *api) forget(w http.ResponseWriter, r *http.Request, id string) error {
	found, _ := a.admin.Stored(r.Context(), id) // Forget meets the same error
	_, err := a.admin.Forget(r.Context(), id)
	if err != nil && !errors.Is(err, lendeye.ErrUnknownID) {
		return err
	}
	known := a.journal.forget(owner(r), id)
	for _, stored := range found {
		for _, figure := range stored.Figures { // they went with it, and may be in other requests
			a.journal.forget(owner(r), figure)
		}
	}
	if !known && err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
