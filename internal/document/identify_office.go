package document

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
)

// zippedFormats tells apart the documents that are zip files: by a part inside,
// by what the file says that it holds, or else by name.
var zippedFormats = []struct{ mediaType, part, says, extension string }{
	{docxType, "word/document.xml", "wordprocessingml.document.main", ".docx"},
	{pptxType, "ppt/presentation.xml", "presentationml.presentation.main", ".pptx"},
	{xlsxType, "xl/workbook.xml", "spreadsheetml.sheet.main", ".xlsx"},
	{xlsbType, "xl/workbook.bin", "sheet.binary.macroEnabled.main", ".xlsb"},
	{odtType, "", odtType, ".odt"},
	{odpType, "", odpType, ".odp"},
	{odsType, "", odsType, ".ods"},
	{epubType, "meta-inf/container.xml", epubType, ".epub"},
}

// zippedType names a zip file. Found is what its first bytes suggest.
func zippedType(data []byte, found, extension string) string {
	parts, says := zipClues(data)
	for _, f := range zippedFormats {
		if parts == nil && (found == f.mediaType || found == zipType && extension == f.extension) ||
			f.part != "" && slices.Contains(parts, f.part) || strings.Contains(says, f.says) {
			return f.mediaType
		}
	}
	return zipType
}

// zipClues returns the keys of a zip file's parts, and the start of those that state its type.
func zipClues(data []byte) (parts []string, says string) {
	if zipEntries(data) > maxParts { // its directory would take too much memory
		return nil, ""
	}
	r, err := openZip(data)
	if err != nil {
		return nil, ""
	}
	for _, f := range r.File {
		key := partKey(f.Name)
		if parts = append(parts, key); says == "" && (key == "mimetype" || key == "[content_types].xml") {
			if part, err := f.Open(); err == nil {
				start, _ := io.ReadAll(io.LimitReader(part, 256<<10)) // damage shows when it is converted
				says = " " + string(start)
			}
		}
	}
	return parts, says
}

// compoundFormats tells apart the files in the container of the old Office
// formats, which also wraps a new one that has a password.
var compoundFormats = []struct{ mediaType, extension, stream string }{
	{docxType, ".docx", encryptedStream},
	{pptxType, ".pptx", encryptedStream},
	{xlsxType, ".xlsx", encryptedStream},
	{msgType, ".msg", "__properties_version1.0"},
	{pptType, ".ppt", "PowerPoint Document"},
	{docType, ".doc", "WordDocument"},
	{xlsType, ".xls", "Workbook"},
}

const encryptedStream = "EncryptedPackage"

// compoundType goes by a stream inside that bears the name out, by any stream, or by the name.
func compoundType(data []byte, extension string) string {
	byStream, byName := "", oleType
	for _, f := range compoundFormats {
		has := hasStream(data, f.stream)
		if has && (byStream == "" || extension == f.extension) {
			byStream = f.mediaType
		} else if extension == f.extension {
			byName = f.mediaType
		}
	}
	return cmp.Or(byStream, byName)
}

func hasStream(data []byte, name string) bool {
	wide := strings.Join(strings.Split(name, ""), "\x00") + "\x00"
	return bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0")) && bytes.Contains(data, []byte(wide))
}

// partKey folds the spellings of a part's name that Office takes as the same.
func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}
