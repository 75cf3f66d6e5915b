package wording

import (
	"fmt"
	"strings"
)

// What OCR puts among the text that it has read.
const (
	// TooMuchToRead ends the reading of a picture that it could not finish.
	TooMuchToRead = "[The picture goes on, but has too much in it to read. Send the rest as a picture of its own.]"
	// Illegible stands for text that it could not read.
	Illegible = "[illegible]"
)

// Unsure ends a line with words that may have been misread.
func Unsure(words []string) string { return "[unsure: " + strings.Join(words, " ") + "]" }

// MissingScript opens a reading with text in a script that no local reader knows. Language is
// Tesseract's name for one that is written in it. Both are empty if the script was not recognised.
func MissingScript(script, language string) string {
	if script == "" {
		return "[Some text could not be read. It may be in a language that is not installed, such as Russian, Korean, " +
			"Vietnamese, Arabic, Hebrew, Hindi or Thai. The user can install Tesseract's data for it.]"
	}
	return fmt.Sprintf("[Some text could not be read. It looks like %s script, which is not installed. "+
		"The user can install Tesseract's data for the language, such as %q.]", script, language)
}

// Turned opens the reading of a page that had to be turned clockwise to be read.
func Turned(degrees int) string {
	return fmt.Sprintf("[The text is not upright. It was read with the picture turned %d° clockwise.]", degrees)
}

// Frame heads the text of an animation's frame, which counts from 1.
func Frame(number int, first bool) string {
	if first {
		return fmt.Sprintf("[Frame %d]", number)
	}
	return fmt.Sprintf("[Frame %d, the lines that are new]", number)
}
