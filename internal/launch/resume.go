package launch

import (
	"net/http"
	"os"
	"slices"
	"strings"
)

// resume is how a client goes on with a conversation.
type resume struct {
	header string   // the one that names a request's conversation, if any does
	byID   []string // followed by that name
	latest []string
	flags  []string // those of the user's that choose the model, the provider or the folders
}

// conversationID matches the names that clients give their conversations.
var conversationID = lazy(`^\w[\w-]{0,99}$`)

// Conversation returns the name that a request gives its conversation, or "".
func (s Setup) Conversation(h http.Header) string {
	if id := h.Get(s.client.resume.header); conversationID().MatchString(id) {
		return id
	}
	return ""
}

// Resume returns the client's command that goes on with a conversation, or with the latest if
// that is "". It is nil for a client that lendeye does not know. What may be a key reads REDACTED.
func (s Setup) Resume(conversation string) []string {
	r := s.client.resume
	if r.latest == nil {
		return nil
	}
	_, words := identify(s.given)
	args, theirs := slices.Concat(s.given[:words], r.latest), flags(s.given[words:])
	if conversation != "" {
		args = slices.Concat(s.given[:words], r.byID, []string{conversation})
	}
	for _, name := range r.flags {
		for _, value := range theirs.take(name) {
			args = append(args, name, value)
		}
	}
	for _, dir := range s.client.folders.in(theirs) {
		args = append(args, s.client.folders.names[0], dir)
	}
	return Setup{Args: args}.maskArgs()
}

// A folderFlag gives a client folders beside its working folder.
type folderFlag struct {
	names []string
	// several means that it takes all the words up to the next flag, and commas that each may be a list.
	several, commas bool
}

func (f folderFlag) in(args flags) []string {
	dirs := args.each(f.several, f.names...)
	if f.commas && len(dirs) > 0 {
		dirs = strings.Split(strings.Join(dirs, ","), ",")
	}
	return dirs
}

// Folders returns the folders that a command's flags add to the client's working folder. Those
// that do not exist are left for the client to complain of.
func Folders(r Request) (dirs []string) {
	c, words := identify(r.Args)
	p, err := newPlanner(r, "", r.Args[words:])
	if err != nil {
		return nil // Plan reports it
	}
	for _, dir := range c.folders.in(p.args) {
		if info, err := os.Stat(p.path(dir)); err == nil && info.IsDir() {
			dirs = append(dirs, p.path(dir))
		}
	}
	return dirs
}
