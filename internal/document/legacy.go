package document

import (
	"bytes"
	"context"
	"errors"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/document/libreoffice"
	"github.com/lendeye/lendeye/internal/wording"
)

var legacyFormats = map[string]libreoffice.Format{
	docType: libreoffice.DOC, odtType: libreoffice.ODT, rtfType: libreoffice.RTF,
	pptType: libreoffice.PPT, odpType: libreoffice.ODP,
	xlsType: libreoffice.XLS, odsType: libreoffice.ODS, xlsbType: libreoffice.XLSB,
}

// modernise has LibreOffice save a file in a format that is read here. The last
// few are kept, as each of a file's figures asks again.
func (u *unpacker) modernise(ctx context.Context, data []byte, t attachment.Type) ([]byte, attachment.Type, error) {
	from, known := legacyFormats[t.MediaType]
	switch u.legacy++; {
	case !known:
		return nil, t, attachment.Unsupported(t)
	case u.office() == "":
		return nil, t, wording.NeedsLibreOffice(t)
	case u.legacy > maxLegacy:
		return nil, t, wording.TooManyLegacy
	case bytes.HasPrefix(data, []byte("PK")):
		if err := u.spendZipped(data); err != nil {
			return nil, t, err
		}
	}
	key := attachment.Digest(data) + t.MediaType
	saved, ok := u.modernised.Get(key)
	if !ok {
		if err := u.officeSeats.Acquire(ctx, 1); err != nil {
			return nil, t, err
		}
		defer u.officeSeats.Release(1)
		var err error
		saved, err = u.office().Convert(ctx, data, from, attachment.MaxBytes+1)
		switch {
		case errors.Is(err, libreoffice.ErrRefused):
			return nil, t, wording.LibreOfficeFailed(t)
		case errors.Is(err, libreoffice.ErrStalled):
			return nil, t, wording.LibreOfficeStalled(t)
		case err != nil:
			return nil, t, err
		case len(saved) > attachment.MaxBytes:
			return nil, t, attachment.TooManyBytes
		}
		u.modernised.Add(key, saved)
	}
	if now := Identify(saved, ""); now.Kind == attachment.Word || now.Kind == attachment.Slides || now.Kind == attachment.Sheet {
		return saved, now, u.memory.hold(int64(len(saved)))
	}
	return nil, t, wording.LibreOfficeFailed(t)
}

// spendZipped counts all that a zipped document unpacks to.
func (u *unpacker) spendZipped(data []byte) error {
	if zipEntries(data) > maxParts {
		return errTooManyParts()
	}
	files, err := readDirectory(data)
	if err != nil {
		return err
	}
	var size int64
	for _, f := range files {
		size += int64(f.UncompressedSize64)
	}
	return u.spend(size)
}
