package attachment

import (
	"errors"

	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/task"
)

// A Reason says why an attachment was not passed on as it came. It is a clause that reads the
// same on every turn. An error that wraps one has that reason.
type Reason string

func (r Reason) Error() string { return string(r) }

// Why an attachment became a note.
const (
	NoEyes Reason = "this model is blind and nothing is set up to read pictures. The user can run `lendeye setup` " +
		"for local OCR, or name a vision model with lendeye's --eyes PROVIDER/MODEL"
	NoTranscriber Reason = "this model does not take audio and nothing is set up to transcribe it. The user can set " +
		"eyes.transcriber in lendeye's settings"
	EyesOff       Reason = "this model does not take it, and readings are turned off"
	Unread        Reason = "this model does not take it, and no reading of it could be made"
	Failed        Reason = "lendeye failed while reading it, through no fault of the file; its log says more"
	Forgotten     Reason = "the user had it forgotten while it was being read"
	Corrupt       Reason = "the file is corrupt or is not a picture"
	BadBase64     Reason = "it is corrupt, as its data is not valid base64"
	Undecodable   Reason = "its picture format cannot be decoded here; as PNG or JPEG it would work"
	Unfit         Reason = "it cannot be made to fit this provider's limits"
	TooManyBytes  Reason = "it is over the limit of 64 MiB for one attachment"
	TooManyPixels Reason = "it is over the limit of 128 megapixels (25 for HEIC and AVIF)"
	TooMuchMemory Reason = "decoding it would pass the limit of 560 MiB of memory; scaled down, or as a plain JPEG, it would work"
	TooLong       Reason = "it is over the limits for a document (2,000 pages, 256 MiB unpacked, 64 MiB of text, 560 MiB of memory)"
	Encrypted     Reason = "it is encrypted; a copy saved without the password would work"
	Damaged       Reason = "the file is damaged"
	UnknownID     Reason = "no stored attachment has this id"
	StoreAway     Reason = "its id cannot be looked up while lendeye's store is away; the file itself would work"
	Gone          Reason = "it is a reference to a file that the provider no longer has or cannot open; attached again it would work"
	Flagged       Reason = "the provider's content filter refused the conversation while it was there"
	HeldElsewhere Reason = "it is a reference to a file that is held elsewhere, which this model cannot use; attached directly it would work"
)

// Why pictures could not be measured or compared.
const (
	Unmeasured        Reason = "it could not be measured in time; lendeye's log may say more"
	TooLargeToCompare Reason = "it is over the limit of 32 megapixels for a comparison"
)

// Why a URL gave no file.
const (
	NotHTTP     Reason = "its address is not an http or https URL"
	PrivateURL  Reason = "its address is on a private network"
	TooLargeURL Reason = "it is larger than 64 MiB"
	Unreachable Reason = "it could not be downloaded"
)

// Why a path gave no file.
const (
	NoSuchFile Reason = "no such file"
	Outside    Reason = "outside the workspace"
	NotRegular Reason = "not a regular file"
	Unreadable Reason = "cannot be read"
	NotAPath   Reason = "not a valid path"
	Hidden     Reason = "it is hidden or in a hidden folder, where only pictures, audio and video are read. " +
		"The user can copy it to a path with no name that starts with a dot, or list its hidden folder in workspace_roots"
	InHome Reason = "lendeye was started in the home folder or above it, and does not take that as its workspace. " +
		"The user can start it in a project's folder, or name a folder as workspace in lendeye's settings"
)

// Why an attachment was changed or described. These go to the caller, not to the model.
const (
	Blind      Reason = "the model cannot see"
	Deaf       Reason = "the model does not take audio"
	Refused    Reason = "the endpoint refused it"
	Crowded    Reason = "the request has no room for more pictures"
	Fitted     Reason = "fitted to the endpoint's limits"
	Shrunk     Reason = "shrunk, since the request was too large"
	NoRoom     Reason = "the request is too large with the file itself"
	Shortened  Reason = "shortened to fit the context window"
	CutToALine Reason = "cut to a line to fit the context window"
	LeftOut    Reason = "left out to fit the context window"
	Converted  Reason = "converted to text"
)

// ReasonFor returns the reason behind an error, or otherwise if it has none.
func ReasonFor(err error, otherwise Reason) Reason {
	if reason, ok := errors.AsType[Reason](err); ok {
		return reason
	}
	switch {
	case task.Panicked(err):
		return Failed
	case errors.Is(err, picture.ErrTooLarge):
		return TooManyPixels
	case errors.Is(err, picture.ErrMemory):
		return TooMuchMemory
	case errors.Is(err, picture.ErrUnsupported):
		return Undecodable
	case errors.Is(err, picture.ErrCorrupt), errors.Is(err, picture.ErrNotPicture):
		return Corrupt
	}
	return otherwise
}

// Unsupported is the reason for a kind of file that lendeye does not read.
func Unsupported(t Type) Reason {
	if t.WayOut == "" {
		return "this kind of file cannot be read"
	}
	return Reason("this kind of file cannot be read; " + t.WayOut)
}
