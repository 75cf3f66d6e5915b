package wording

import (
	"fmt"

	"github.com/lendeye/lendeye/internal/attachment"
)

// Why a container, or a file in one, was not read.
const (
	TooManyMembers   attachment.Reason = "it is over the limit of 10,000 files in one attachment; attach the ones that matter"
	TooMuchUnpacked  attachment.Reason = "it is over the limit of 256 MiB unpacked; attach the files that matter"
	NestedTooDeep    attachment.Reason = "it is over the limit of 4 levels of files inside files; attach it by itself"
	TooManyLegacy    attachment.Reason = "it is over the limit of 10 files that need LibreOffice in one attachment; attach it by itself"
	TooIntricateMail attachment.Reason = "it is over the limits for a mail (32 levels of parts, 100,000 headers, 256 KiB of headers for one part)"
	NotUnpacked      attachment.Reason = "sound and video are not read inside another file; attach it by itself"
)

// NeedsLibreOffice is the reason for a file that only LibreOffice converts, where there is none.
func NeedsLibreOffice(t attachment.Type) attachment.Reason {
	return attachment.Reason("reading it takes LibreOffice, which is not installed. The user can install it and restart lendeye, or " + t.WayOut)
}

// LibreOfficeFailed is the reason for a file that LibreOffice did not convert.
func LibreOfficeFailed(t attachment.Type) attachment.Reason {
	return attachment.Reason("LibreOffice could not convert it, so it may be damaged or have a password. The user can " + t.WayOut)
}

// LibreOfficeStalled is the reason for a file on which LibreOffice ran out of time.
func LibreOfficeStalled(t attachment.Type) attachment.Reason {
	return attachment.Reason("LibreOffice did not convert it within the limit of a minute. The user can " + t.WayOut)
}

// EncodingGuessed goes before text whose encoding was not stated.
func EncodingGuessed(name string) string {
	return "[The file does not state its encoding, and " + name + " is a guess. If the text looks garbled, ask for it as UTF-8.]\n"
}

// Searched opens the answer to a question about a document.
const Searched = "[The question was put to no model: the document's text was searched for its words. " +
	"Answer it from the text below, or ask about a picture in it by its id.]"

// NoPassages goes before a document in which a question's words were not found.
const NoPassages = "[No passage has the question's words. The text follows as it does without a question.]\n\n"

// WholeText goes between the passages of a short document and all of it.
const WholeText = "[The whole text follows.]\n\n"

// Passages introduces the passages that match a question.
func Passages(shown, found int, pictures bool) string {
	text := "[These passages match the question best"
	if shown < found {
		text += fmt.Sprintf(": %d of %d that match about as well", shown, found)
	}
	text += ". For more, ask for their pages without a question."
	if pictures {
		text += " Pictures and scanned pages were not searched."
	}
	return text + "]\n\n"
}

// Passage says where a passage is. The file is one inside the document, or empty. Without lines, first is 0.
func Passage(unit string, n int, file string, first, last int) string {
	place := fmt.Sprintf("%s %d", unit, n)
	if file != "" {
		place += ", " + file
	}
	if first > 0 && first == last {
		place += fmt.Sprintf(", line %d", first)
	} else if first > 0 {
		place += fmt.Sprintf(", lines %d-%d", first, last)
	}
	return "[In " + place + ":]\n"
}

// SkippingToEnd marks the gap between the head and the tail of a long text.
func SkippingToEnd(line int) string {
	return fmt.Sprintf("\n[Skipping to the end of the text, from line %d]\n", line)
}

// OnRequest says which pages hold something that is left out unless they are asked for.
func OnRequest(what, pages string) string {
	return fmt.Sprintf("\n[Left out unless pages %q are asked for: %s.]\n\n", pages, what)
}
