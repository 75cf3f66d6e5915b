package eyes

import (
	"errors"

	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/task"
)

// A Reason says why an attachment became a note. It is a clause that reads the
// same on every turn.
type Reason string

// The reasons.
const (
	NoEyes Reason = "this model is blind and nothing is set up to read pictures. The user can install Tesseract " +
		"(package tesseract-ocr) for local OCR, or name a vision model with lendeye's --eyes PROVIDER/MODEL"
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
	HeldElsewhere Reason = "it is a reference to a file that is held elsewhere, which this model cannot use; attached directly it would work"
)

// ReasonFor returns the reason behind an error from decoding or converting.
func ReasonFor(err error) Reason {
	for _, known := range []struct {
		err    error
		reason Reason
	}{
		{picture.ErrTooLarge, TooManyPixels},
		{picture.ErrMemory, TooMuchMemory},
		{picture.ErrUnsupported, Undecodable},
		{picture.ErrCorrupt, Corrupt},
		{picture.ErrNotPicture, Corrupt},
		{document.ErrEncrypted, Encrypted},
		{document.ErrTooLarge, TooLong},
		{document.ErrDamaged, Damaged},
	} {
		if errors.Is(err, known.err) {
			return known.reason
		}
	}
	if task.Panicked(err) {
		return Failed
	}
	return Unfit
}

// Unsupported is the reason for a kind of file that lendeye does not read.
func Unsupported(t document.Type) Reason {
	if t.WayOut == "" {
		return "this kind of file cannot be read"
	}
	return Reason("this kind of file cannot be read; " + t.WayOut)
}
