package fake

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

// A fault is a reason to refuse a request.
type fault struct {
	status  int
	message string
}

func invalid(format string, args ...any) *fault {
	return &fault{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

// A request is a call being taken apart. Each wire reports to it what it finds,
// and reading goes on past a fault so that the record is as full as it can be.
type request struct {
	Call
	wire   wire
	decode func([]byte) decoding
	strict bool // Chat is held to the letter

	members object   // the body's own
	at      string   // the message being read, for errors
	texts   []string // becomes Call.Text
	pending []string // tool calls that await their results
	users   int      // user messages

	malformed     *fault // the first fault of structure
	badAttachment *fault // the first attachment that no model takes
	badSignature  *fault // the first thinking block that does not fit its prefix

	pictures      []placed
	files         []file
	arrayAt       string // the first message whose content is an array
	prefix        string // Messages: the signature of the whole request
	breakpoints   int    // Messages: blocks with cache_control
	wantsUsage    bool   // Chat: the stream ends with usage
	userAfterTool string // Chat: the first user's message that follows a tool's
	unreasoned    string // Chat: the first message whose calls came back without their reasoning
	transcriptAs  string // the response_format of a transcription
}

// A placed picture knows its message and the size of its base64.
type placed struct {
	Picture
	at     string
	base64 int
	pixels decoding
}

type file struct {
	mediaType string
	size      int
}

func (r *request) reject(format string, args ...any) {
	r.malformed = cmp.Or(r.malformed, invalid(format, args...))
}

func (r *request) rejectHere(format string, args ...any) {
	r.reject("%s: %s", r.at, fmt.Sprintf(format, args...))
}

func (r *request) rejectAttachment(format string, args ...any) {
	r.badAttachment = cmp.Or(r.badAttachment, invalid(format, args...))
}

func (r *request) readJSON() {
	var body object
	if err := json.Unmarshal(r.Body, &body); err != nil || !utf8.Valid(r.Body) {
		r.reject("The request body is not valid JSON.")
		return
	}
	r.Model = cmp.Or(body.string("model"), segmentAfter(r.Path, "/deployments/"))
	r.members, r.Stream = body, body["stream"] == true
	r.wire.read(r, body)
	r.settled()
	if r.Model == "" {
		r.reject("You must provide a model parameter.")
	}
	r.Text, r.Files = strings.Join(r.texts, "\n"), len(r.files)
	switch aside := r.Purpose == Turn && len(r.Tools) == 0; {
	case aside && strings.Contains(r.Text, "quadrants"):
		r.Purpose = Canary
	case aside && r.users == 1 && strings.Contains(r.Text, "cannot see it"):
		r.Purpose = Reading
	}
}

// segmentAfter returns what follows marker in a path, up to a slash or colon.
func segmentAfter(path, marker string) string {
	_, rest, _ := strings.Cut(path, marker)
	if end := strings.IndexAny(rest, "/:"); end >= 0 {
		return rest[:end]
	}
	return rest
}

func (r *request) readUpload() {
	_, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	form, err := multipart.NewReader(bytes.NewReader(r.Body), params["boundary"]).ReadForm(int64(len(r.Body)))
	if err != nil || len(form.File["file"]) != 1 || len(form.Value["model"]) != 1 {
		r.reject("The body must be a multipart form with one file and one model.")
		return
	}
	if strings.HasSuffix(form.File["file"][0].Filename, ".oga") {
		r.reject("Unsupported file format oga")
	}
	r.Model, r.transcriptAs = form.Value["model"][0], strings.Join(form.Value["response_format"], "")
	r.files, r.Files = []file{{"audio/*", int(form.File["file"][0].Size)}}, 1
}

// each visits the messages under key, of which there must be at least one.
func (r *request) each(body object, key string, visit func(message object)) {
	if len(body.list(key)) == 0 {
		r.reject("%s: at least one message is required", key)
	}
	for i, message := range body.list(key) {
		r.at = fmt.Sprintf("%s.%d", key, i)
		visit(asObject(message))
	}
}

// role checks a message's role and counts the user's.
func (r *request) role(role string, allowed ...string) string {
	if !slices.Contains(allowed, role) {
		r.rejectHere("unknown role %q", role)
	}
	if role == "user" {
		r.users++
	}
	return role
}

// content reads a string, or visits an array of parts. Neither may be empty.
func (r *request) content(content any, visit func(part object)) {
	switch content := content.(type) {
	case string:
		r.text(content)
	case []any:
		r.arrayAt = cmp.Or(r.arrayAt, r.at)
		if len(content) == 0 {
			r.rejectHere("content must not be empty")
		}
		for _, part := range content {
			visit(asObject(part))
		}
	default:
		r.rejectHere("content must be a string or an array")
	}
}

func (r *request) text(text string) {
	if strings.TrimSpace(text) == "" {
		r.rejectHere("text content blocks must be non-empty")
	}
	r.optionalText(text)
}

func (r *request) optionalText(text string) {
	if text != "" {
		r.texts = append(r.texts, text)
	}
}

func (r *request) unknownPart(kind, role string) {
	r.rejectHere("a part of type %q is not valid for the role %q", kind, role)
}

func (r *request) called(id string) { r.pending = append(r.pending, id) }

func (r *request) answered(id string) {
	r.ToolResults++
	if i := slices.Index(r.pending, id); i >= 0 {
		r.pending = slices.Delete(r.pending, i, i+1)
	} else {
		r.rejectHere("the tool result %q answers no tool call before it", id)
	}
}

// settled marks a place that no tool call may reach unanswered.
func (r *request) settled() {
	if len(r.pending) > 0 {
		r.rejectHere("the tool calls %q must be followed at once by their results", r.pending)
		r.pending = nil
	}
}

// offered records the names in a list of tools, whichever wire's shape it has.
func (r *request) offered(tools []any, namespace string) {
	for _, tool := range tools {
		tool := asObject(tool)
		if inner := tool.list("tools"); inner != nil {
			r.offered(inner, tool.string("name")+".")
		} else if inner := tool.list("functionDeclarations", "function_declarations"); inner != nil {
			r.offered(inner, "")
		} else if name := cmp.Or(tool.string("name"), tool.object("function").string("name"), tool.string("type")); name != "" {
			r.Tools = append(r.Tools, namespace+name)
		}
	}
}

func (r *request) unbase64(encoded string) []byte {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) == 0 {
		r.rejectAttachment("%s: invalid base64 data", r.at)
	}
	return data
}

func splitDataURL(url string) (mediaType, encoded string, ok bool) {
	rest, isData := strings.CutPrefix(url, "data:")
	mediaType, encoded, isBase64 := strings.Cut(rest, ";base64,")
	return mediaType, encoded, isData && isBase64
}

func isRemote(url string) bool {
	return strings.HasPrefix(url, "http://") || strings.HasPrefix(url, "https://")
}

// pictureURL takes a data URL or a remote one. Nothing is ever fetched.
func (r *request) pictureURL(url string, inTool bool) {
	if mediaType, encoded, ok := splitDataURL(url); ok {
		r.labelledPicture(mediaType, encoded, inTool)
		return
	}
	if !isRemote(url) {
		r.rejectAttachment("%s: invalid image URL: it must be a base64 data URL or an http(s) URL", r.at)
	}
	r.pictureRef(url, inTool)
}

// pictureRef takes a picture whose bytes are elsewhere: a URL or a file id.
func (r *request) pictureRef(ref string, inTool bool) {
	r.place(placed{Picture: Picture{URL: ref, InTool: inTool}})
}

func (r *request) labelledPicture(mediaType, encoded string, inTool bool) {
	if !slices.Contains(formats, mediaType) {
		r.rejectAttachment("%s: unsupported image format: %s", r.at, mediaType)
	}
	if actual := r.picture(encoded, inTool); actual != mediaType {
		r.rejectAttachment("%s: Image does not match the provided media type %s", r.at, mediaType)
	}
}

// picture takes bare base64 and returns the media type of its bytes.
func (r *request) picture(encoded string, inTool bool) (mediaType string) {
	data := r.unbase64(encoded)
	mediaType, pixels := http.DetectContentType(data), r.decode(data)
	if !slices.Contains(formats, mediaType) {
		r.rejectAttachment("%s: unsupported image format: %s", r.at, mediaType)
	} else if !pixels.ok {
		r.rejectAttachment("Could not process image")
	}
	r.place(placed{base64: len(encoded), pixels: pixels, Picture: Picture{
		Data: data, MediaType: mediaType, Width: pixels.width, Height: pixels.height, InTool: inTool,
	}})
	return mediaType
}

func (r *request) place(p placed) {
	p.at = r.at
	r.pictures, r.Pictures = append(r.pictures, p), append(r.Pictures, p.Picture)
}

const pdf = "application/pdf"

// openAIFile takes the file fields that Chat and Responses share.
func (r *request) openAIFile(f object) {
	if f.get("file_id", "file_url") != nil {
		r.fileRef(pdf)
		return
	}
	mediaType, encoded, ok := splitDataURL(f.string("file_data"))
	if !ok {
		r.rejectAttachment("%s: file_data must be a base64 data URL", r.at)
	}
	r.document(mediaType, encoded)
}

func (r *request) document(mediaType, encoded string) {
	if mediaType != pdf {
		r.rejectAttachment("Unsupported file type: '%s'. Only PDF files are supported.", mediaType)
	}
	r.file(mediaType, encoded)
}

func (r *request) file(mediaType, encoded string) {
	data := r.unbase64(encoded)
	if mediaType == pdf && !bytes.HasPrefix(data, []byte("%PDF-")) {
		r.rejectAttachment("Could not process PDF")
	}
	r.files = append(r.files, file{mediaType, len(data)})
}

func (r *request) fileRef(mediaType string) { r.files = append(r.files, file{mediaType: mediaType}) }
