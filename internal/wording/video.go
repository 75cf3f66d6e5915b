package wording

import (
	"fmt"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
)

// Why a video became a note.
const (
	VideoTooLarge    attachment.Reason = "it is over the limits for a video (4 hours, a million frames, 8192x4320 pixels); a shorter or smaller copy would work"
	VideoTooSlow     attachment.Reason = "decoding it passed the limit of 2 minutes; a shorter or smaller copy would work"
	VideoUndecodable attachment.Reason = "ffmpeg could not decode it, so it is damaged or in a rare format; as an MP4 with H.264 it would work"
	OnlySilence      attachment.Reason = "it has no picture, and its sound is all silence"
	NoVideoAtURL     attachment.Reason = "this model does not take video, and its address does not lead to a video file; the file itself would work"
	NoFFmpeg         attachment.Reason = "this model does not take video, and ffmpeg, which would take frames and sound from it, is not installed. " +
		"The user can install it (`apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`), or attach stills"
)

// The reasons that the caller is given for a video that was not sent as it is.
const (
	VideoConverted attachment.Reason = "converted to frames"
	VideoOnlySound attachment.Reason = "it has only sound, which was taken out"
)

// VideoSound names a video's sound track.
const VideoSound = "the video's sound"

// VideoFrame names the frame at a moment.
func VideoFrame(at time.Duration) string { return "frame at " + clock(at) }

// NoSuchMoment is the reason for a time past a video's end.
func NoSuchMoment(at, length time.Duration) attachment.Reason {
	return attachment.Reason("there is no " + clock(at) + " in it: the video ends at " + clock(length))
}

// clock writes a time as in 1:05, 0:02.25 or 1:00:00.
func clock(d time.Duration) string {
	text := time.Time{}.Add(d).Format("4:05.999")
	if d >= time.Hour {
		text = fmt.Sprintf("%d:%s", d/time.Hour, time.Time{}.Add(d).Format("04:05.999"))
	}
	return text
}

// A Clip says what follows of a video.
type Clip struct {
	// Step is the time between the frames that were compared.
	Length, Step time.Duration
	// Shown of the Found frames follow. None is found in a file that has only sound.
	Shown, Found int
	// Asked means that they are those of the times that were asked for, without the sound.
	Asked bool
	// Sound means that it has some, and Transcribed that its transcript follows.
	Sound, Transcribed bool
}

// Video returns the line that introduces a video's frames.
func (f File) Video(c Clip) string {
	if c.Found == 0 {
		return "[" + f.Heading() + ", " + clock(c.Length) + " long. It has no picture, only the sound below.]"
	}
	lines := []string{"[" + f.Heading() + ", " + clock(c.Length) + " long. You have not seen it play."}
	switch {
	case c.Asked:
		lines = append(lines, "Below is the frame at each time that was asked for, and within a stretch those where the picture had changed.")
	case c.Found == 1:
		lines = append(lines, fmt.Sprintf("Below is its first frame. It was checked every %g s, and no change was found.", c.Step.Seconds()))
	default:
		lines = append(lines, fmt.Sprintf("Below are its first frame and those where the picture had changed. "+
			"It was checked every %g s, so something brief may be missing.", c.Step.Seconds()))
	}
	if c.Shown < c.Found {
		lines = append(lines, fmt.Sprintf("Only %d of those %d frames are here, spread over the time.", c.Shown, c.Found))
	}
	switch {
	case c.Asked:
	case c.Transcribed:
		lines = append(lines, "Its sound comes last.")
	case c.Sound:
		lines = append(lines, "Its sound is left out, as nothing is set up to transcribe it: the user can set eyes.transcriber in lendeye's settings.")
	default:
		lines = append(lines, "It is silent.")
	}
	example := fmt.Sprintf("pages such as %q or %q.", clock((c.Length / 2).Truncate(time.Second)), "0:00-"+clock(c.Length.Round(time.Second)/2))
	switch {
	case f.Tools.ReadFile != "" && f.Path != "" && (f.Sighted || f.Tools.UnderstandMedia == ""):
		lines = append(lines, "For another moment or stretch, call "+f.Tools.ReadFile+" with its path and "+example)
	case f.Tools.UnderstandMedia != "":
		lines = append(lines, fmt.Sprintf("For another moment or stretch, call %s with source %q and %s", f.Tools.UnderstandMedia, f.ID(), example))
	}
	return strings.Join(lines, " ") + "]"
}
