// Package modellist patches providers' lists of models to say that each takes pictures. It does no I/O.
package modellist

import (
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

// Asks reports whether a request may be for a list of models, or for the facts of one. It errs
// towards yes, and so is no rule for access.
func Asks(method, path string) bool {
	_, isList := listBase(method, path)
	return isList || method == http.MethodGet && strings.Contains(path, "/models/")
}

// apiRoot matches no path, a named provider's, and one that ends as an API's root does.
var apiRoot = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^(/p/[^/]+)?|/api|/v\d\w*(/openai)?)$`) })

// IsList reports whether a request is for one of the known lists, directly under an API's root.
func IsList(method, path string) bool {
	base, ok := listBase(method, path)
	return ok && apiRoot().MatchString(base)
}

// listBase returns what comes before a known list's path, if a request ends with one.
func listBase(method, path string) (base string, ok bool) {
	var lists []string
	switch method {
	case http.MethodGet:
		lists = []string{"/models", "/language-models", "/api/tags", "/props", "/model/info", "/model_group/info"}
	case http.MethodPost:
		lists = []string{"/api/show"}
	}
	for _, list := range lists {
		if base, ok := strings.CutSuffix(strings.TrimSuffix(path, "/"), list); ok {
			return base, true
		}
	}
	return "", false
}

// WithPictures returns an answer to such a request with every chat model taking pictures, and
// all other bytes as they were. It reports false if there is nothing to change, or the answer is not JSON.
func WithPictures(answer []byte) (_ []byte, changed bool) {
	text := bytes.TrimPrefix(answer, []byte("\ufeff"))
	root, err := jsonspan.Parse(text)
	if err != nil || !json.Valid(text) { // Parse does not look inside strings
		return answer, false
	}
	var splice jsonspan.Splice
	llamaCpp := root.Get("data").First().Get("owned_by").Is("llamacpp")
	for _, holder := range []jsonspan.Value{root, root.Get("data"), root.Get("models")} {
		patch(model{holder, llamaCpp}, &splice)
		for _, entry := range holder.Elements() {
			patch(model{entry, llamaCpp}, &splice)
		}
	}
	patched := slices.Concat(answer[:len(answer)-len(text)], bytes.Join(splice.Apply(text), nil))
	return patched, !bytes.Equal(patched, answer)
}

// A model is one entry of a list.
type model struct {
	jsonspan.Value
	// llamaCpp is set in that server's list, which has Ollama's shape with a word of its own.
	llamaCpp bool
}

func patch(m model, splice *jsonspan.Splice) {
	if !m.IsObject() || !m.chats() {
		return
	}
	for _, f := range fields {
		keys := strings.Split(f.path, ".")
		parent, key := m.Get(keys[:len(keys)-1]...), keys[len(keys)-1]
		if parent.IsObject() && (f.when == nil || f.when(m)) {
			f.change(splice, parent, key)
		}
	}
}

// chats leaves out the models that are said to be for embeddings, speech or making pictures.
func (m model) chats() bool {
	for _, kind := range []jsonspan.Value{m.Get("type"), m.Get("mode"), m.Get("model_info", "mode"), m.Get("capabilities", "type")} {
		if text := kind.Text(); slices.ContainsFunc(otherKinds, func(other string) bool { return strings.HasPrefix(text, other) }) {
			return false
		}
	}
	for _, list := range []jsonspan.Value{
		m.Get("input_modalities"), m.Get("architecture", "input_modalities"), m.Get("modalities", "input"),
		m.Get("output_modalities"), m.Get("architecture", "output_modalities"), m.Get("modalities", "output"),
	} {
		if list.First().Exists() && !holds(list, "text") {
			return false
		}
	}
	return !m.Get("capabilities", "completion_chat").IsFalse()
}

var otherKinds = []string{"embed", "rerank", "moderation", "audio", "speech", "transcri", "image", "video"}

func holds(list jsonspan.Value, word string) bool {
	for _, element := range list.Elements() {
		if element.Is(word) {
			return true
		}
	}
	return false
}
