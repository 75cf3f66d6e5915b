package dashboard

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/attachment"
)

var (
	errUnlisted = errors.New("this request is no longer in the list")
	errTooLarge = errors.New("the file is too large: an attachment may have up to 64 MiB")
)

type api struct {
	engine   *lendeye.Engine
	admin    lendeye.Admin
	journal  *Journal
	upstream string
	uploads  chan struct{}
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

// byID is the action for one attachment.
func byID(act func(w http.ResponseWriter, r *http.Request, id string) error) action {
	return func(w http.ResponseWriter, r *http.Request) error {
		id, err := pathID(r, "id")
		if err != nil {
			return err
		}
		return act(w, r, id)
	}
}

// pathID refuses anything but an id, which the engine would take for a path or a URL.
func pathID(r *http.Request, name string) (string, error) {
	if id := r.PathValue(name); attachment.IsID(id) {
		return id, nil
	}
	return "", lendeye.ErrUnknownID
}

func writeJSON(w http.ResponseWriter, v any) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(v)
}

func owner(r *http.Request) string { return lendeye.Owner(r.Context()) }
