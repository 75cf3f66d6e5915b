package dashboard

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/wording"
)

const (
	// mostUploads is how many dropped files are held at once. Others wait.
	mostUploads = 2
	// uploadTime is how long a dropped file may take to arrive.
	uploadTime = 2 * time.Minute
)

// list is polled. Unlike a stream, that holds no connection open at shutdown.
func (a *api) list(w http.ResponseWriter, r *http.Request) error {
	seen, err := strconv.ParseInt(r.URL.Query().Get("seen"), 10, 64)
	if err != nil {
		seen = -1
	}
	if l, changed := a.journal.list(owner(r), seen); changed {
		return writeJSON(w, l)
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (a *api) listed(r *http.Request, id string) (row, error) {
	n, err := strconv.ParseInt(id, 10, 64)
	request, found := a.journal.find(owner(r), n)
	if err != nil || !found {
		return row{}, errUnlisted
	}
	return request, nil
}

// request checks each attachment against the store, which this page, another replica or a command may have changed.
func (a *api) request(w http.ResponseWriter, r *http.Request) error {
	request, err := a.listed(r, r.PathValue("request"))
	if err != nil {
		return err
	}
	stored := a.lookUp(r, request.Attachments)
	if request, err = a.listed(r, r.PathValue("request")); err != nil {
		return err
	}
	answered := request.Time.Add(time.Duration(request.Seconds * float64(time.Second)))
	for i := range request.Attachments {
		if s := &request.Attachments[i]; !s.Forgotten {
			s.compareWith(stored, answered)
		}
	}
	return writeJSON(w, request)
}

// lookUp returns what is stored of some attachments and of the figures in their texts, by id. The
// journal forgets any that was read and is no longer stored.
func (a *api) lookUp(r *http.Request, attachments []shown) map[string]lendeye.Stored {
	stored := map[string]lendeye.Stored{}
	load := func(id string, wasRead bool) {
		if _, done := stored[id]; done {
			return
		}
		found, err := a.admin.Stored(r.Context(), id)
		if err == nil {
			stored[id] = found[0]
		} else if errors.Is(err, lendeye.ErrUnknownID) && wasRead {
			a.journal.forget(owner(r), id)
		}
	}
	for _, s := range attachments {
		if s.ID == "" || s.Forgotten {
			continue
		}
		load(s.ID, s.By != "")
		for _, id := range s.toldFigures(stored) {
			wasRead, _ := wording.FencedIn(s.Told, id)
			load(id, wasRead)
		}
	}
	return stored
}

// toldFigures returns the ids of the attachment's figures that are in its text, each once.
func (s *shown) toldFigures(stored map[string]lendeye.Stored) (ids []string) {
	for _, id := range stored[s.ID].Figures {
		if !slices.Contains(ids, id) && strings.Contains(s.Told, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// compareWith adds what the store holds now to what a request was told at some time.
func (s *shown) compareWith(stored map[string]lendeye.Stored, told time.Time) {
	now := stored[s.ID]
	readSince := func(now lendeye.Stored) bool { return now.By != "" && now.Read.After(told) }
	s.Figures = now.Figures
	s.Outdated = readSince(now) || (s.By == lendeye.ByUser) != (now.By == lendeye.ByUser)
	if s.Outdated || now.By == lendeye.ByUser {
		s.Now = &now
	}
	for _, id := range s.toldFigures(stored) {
		if _, corrected := wording.FencedIn(s.Told, id); readSince(stored[id]) || corrected && stored[id].By != lendeye.ByUser {
			s.Outdated, s.ChangedFigures = true, append(s.ChangedFigures, id)
		}
	}
}

// describe reads a dropped file as `lendeye describe` would, with the eyes that its
// owner's turns have. It answers with the new entry's id.
func (a *api) describe(w http.ResponseWriter, r *http.Request) error {
	if r.ContentLength > attachment.MaxBytes {
		return errTooLarge
	}
	select {
	case a.uploads <- struct{}{}:
		defer func() { <-a.uploads }()
	case <-r.Context().Done():
		return r.Context().Err()
	}
	started := time.Now()
	data, err := readBody(w, r, attachment.MaxBytes+1)
	if err != nil {
		return err
	} else if len(data) > attachment.MaxBytes {
		return errTooLarge
	}
	outcomes, err := a.engine.Describe(a.journal.WithLatestEyes(r.Context()), lendeye.File{Data: data, Name: clip(r.URL.Query().Get("name"))})
	if err != nil {
		return err
	}
	return writeJSON(w, a.journal.add(dropped, lendeye.Report{
		Owner: owner(r), Time: started, Seconds: time.Since(started).Seconds(), Attachments: outcomes,
	}))
}

// readBody returns at most so many bytes of a request.
func readBody(w http.ResponseWriter, r *http.Request, most int64) ([]byte, error) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(uploadTime)) // every real connection has deadlines
	data, err := io.ReadAll(io.LimitReader(r.Body, most))
	if err == nil {
		_ = control.SetReadDeadline(time.Time{})
	}
	return data, err
}
