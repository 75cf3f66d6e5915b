package doctor

import (
	"github.com/lendeye/lendeye/internal/document/libreoffice"
	"github.com/lendeye/lendeye/internal/video"
)

// checkPrograms looks for the programs that only some kinds of file need.
func (e *exam) checkPrograms() {
	if video.New(video.Program).Installed() {
		e.add(OK, "ffmpeg", "on the PATH", "")
	} else {
		e.add(Info, "ffmpeg", "not on the PATH; a model that does not take video gets a note in its place", "install ffmpeg")
	}
	if program := libreoffice.Find(); program != "" {
		e.add(OK, "libreoffice", string(program), "")
	} else {
		e.add(Info, "libreoffice", "not found; doc, xls, ppt, OpenDocument and RTF files become notes", "install LibreOffice")
	}
}
