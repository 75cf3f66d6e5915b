package dashboard

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/attachment"
)

const (
	// mostUploads is how many dropped files are held at once. Others wait.
	mostUploads = 2
	// uploadTime is how long a dropped file may take to arrive.
	uploadTime = 2 * time.Minute
)

var (
	errUnlisted = errors.New("this request is no longer in the list")
	errTooLarge = errors.New("the file is too large: an attachment may have up to 64 MiB")
)

type api struct {
	engine  *lendeye.Engine
	journal *Journal
	uploads chan struct{}
}

// An action is a handler whose error is shown to the user.
type action func(http.ResponseWriter, *http.Request) error

func (act action) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch err := act(w, r); {
	case err == nil:
	case errors.Is(err, errUnlisted), errors.Is(err, lendeye.ErrUnknownID), errors.Is(err, lendeye.ErrNoOriginal):
		http.Error(w, err.Error(), http.StatusNotFound)
	case errors.Is(err, errTooLarge):
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
	default:
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	}
}

func writeJSON(w http.ResponseWriter, v any) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(v)
}

func owner(r *http.Request) string { return lendeye.Owner(r.Context()) }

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

func (a *api) listed(r *http.Request) (row, error) {
	id, err := strconv.ParseInt(r.PathValue("request"), 10, 64)
	request, found := a.journal.find(owner(r), id)
	if err != nil || !found {
		return row{}, errUnlisted
	}
	return request, nil
}

func (a *api) request(w http.ResponseWriter, r *http.Request) error {
	request, err := a.listed(r)
	if err != nil {
		return err
	}
	// Another replica, or a command, may have forgotten what was read.
	for _, s := range request.Attachments {
		if s.By == "" {
			continue
		}
		if _, err := a.engine.Admin().Stored(r.Context(), s.ID); errors.Is(err, lendeye.ErrUnknownID) {
			a.journal.forget(owner(r), s.ID)
		}
	}
	if request, err = a.listed(r); err != nil {
		return err
	}
	return writeJSON(w, request)
}

func (a *api) picture(w http.ResponseWriter, r *http.Request) error {
	mediaType, data, err := a.engine.Admin().Preview(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", mediaType)
	_, _ = w.Write(data) // the caller has gone
	return nil
}

// describe reads a dropped file as `lendeye describe` would, with the eyes that its
// owner's turns have.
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
	started, control := time.Now(), http.NewResponseController(w)
	_ = control.SetReadDeadline(started.Add(uploadTime)) // every real connection has deadlines
	data, err := io.ReadAll(io.LimitReader(r.Body, attachment.MaxBytes+1))
	if err != nil {
		return err
	} else if len(data) > attachment.MaxBytes {
		return errTooLarge
	}
	_ = control.SetReadDeadline(time.Time{})
	outcomes, err := a.engine.Describe(a.journal.WithLatestEyes(r.Context()), lendeye.File{Data: data, Name: clip(r.URL.Query().Get("name"))})
	if err != nil {
		return err
	}
	return a.note(w, dropped, lendeye.Report{Owner: owner(r), Time: started, Attachments: outcomes})
}

// reread uses the eyes of the attachment's own request. The new reading is an
// entry of its own, since the old one is still what that model was told.
func (a *api) reread(w http.ResponseWriter, r *http.Request) error {
	request, err := a.listed(r)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(request.Attachments, func(s shown) bool { return s.ID == r.PathValue("id") })
	if i < 0 {
		return lendeye.ErrUnknownID
	}
	report, old := request.Report, request.Attachments[i]
	report.Time, report.Repairs = time.Now(), nil
	ctx := lendeye.WithEyesOf(r.Context(), report)
	if report.Wire == "" { // a dropped file, which no request held
		ctx = a.journal.WithLatestEyes(r.Context())
	}
	outcome, err := a.engine.Admin().Reread(ctx, old.ID)
	if err != nil {
		return err
	}
	outcome.Path = cmp.Or(outcome.Path, old.Path)
	report.Attachments = []lendeye.Outcome{outcome}
	return a.note(w, reread, report)
}

// note lists what was done on the page, and answers with the entry's id.
func (a *api) note(w http.ResponseWriter, k kind, report lendeye.Report) error {
	report.Seconds = time.Since(report.Time).Seconds()
	return writeJSON(w, a.journal.add(k, report))
}

func (a *api) forget(w http.ResponseWriter, r *http.Request) error {
	id := r.PathValue("id")
	_, err := a.engine.Admin().Forget(r.Context(), id)
	if err != nil && !errors.Is(err, lendeye.ErrUnknownID) {
		return err
	}
	if !a.journal.forget(owner(r), id) && err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

type health struct {
	Verdicts  []lendeye.Target         `json:"verdicts"`
	Providers []lendeye.ProviderStatus `json:"providers"`
	Store     string                   `json:"store"`
	StoreUp   bool                     `json:"store_up"`
	OCR       bool                     `json:"ocr"`
}

func (a *api) health(w http.ResponseWriter, r *http.Request) error {
	admin := a.engine.Admin()
	verdicts := a.journal.verdicts(owner(r))
	if owner(r) == "" { // under tokens, proofs would tell what others are using
		for _, proof := range admin.Proven(r.Context()) {
			if i := slices.IndexFunc(verdicts, named(proof)); i < 0 {
				verdicts = append(verdicts, proof)
			} else if verdicts[i].Verdict == lendeye.Unknown {
				verdicts[i] = proof
			}
		}
	}
	store := admin.Store(r.Context())
	return writeJSON(w, health{
		Verdicts: verdicts, Providers: admin.Providers(), Store: store.Backend, StoreUp: store.Err == nil, OCR: admin.OCR() != "",
	})
}
