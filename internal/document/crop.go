package document

import (
	"context"
	"errors"
	"fmt"
	"image"
	"strconv"
	"strings"

	"github.com/lendeye/lendeye/internal/picture"
)

// A crop is how much is cut from a picture's left, top, right and bottom, in parts of wholeSide.
type crop [4]int

const (
	wholeSide = 100_000
	// cropMark follows a part's name in a figure's reference. The key of a part has no backslash.
	cropMark, cropFormat = `\crop `, "%d %d %d %d"
)

// drawingCrop reads a srcRect element. A negative cut is a margin.
func drawingCrop(n *node) (c crop) {
	for i, side := range []string{"l", "t", "r", "b"} {
		if percent, ok := strings.CutSuffix(n.attr(side), "%"); ok {
			c[i] = share(percent, 100)
		} else {
			c[i] = share(n.attr(side), wholeSide)
		}
	}
	return c
}

// shapeCrop reads an imagedata element, from before Office 2007.
func shapeCrop(n *node) (c crop) {
	for i, side := range []string{"cropleft", "croptop", "cropright", "cropbottom"} {
		if fixed, ok := strings.CutSuffix(n.attr(side), "f"); ok {
			c[i] = share(fixed, 1<<16)
		} else {
			c[i] = share(n.attr(side), 1)
		}
	}
	return c
}

func share(value string, whole float64) int {
	if f, err := strconv.ParseFloat(value, 64); err == nil && f > 0 {
		return int(min(f/whole, 1) * wholeSide)
	}
	return 0
}

// ref returns the reference of the picture in a part, cut so.
func (c crop) ref(part string) string {
	if c == (crop{}) || c[0]+c[2] >= wholeSide || c[1]+c[3] >= wholeSide {
		return part
	}
	return part + cropMark + fmt.Sprintf(cropFormat, c[0], c[1], c[2], c[3])
}

// croppedFigure returns as much of a picture in an Office file as the document shows.
func (c *Converter) croppedFigure(ctx context.Context, data []byte, ref string) ([]byte, error) {
	part, sides, isCropped := strings.Cut(ref, cropMark)
	file, err := officeFigure(ctx, c.work, data, part)
	if err != nil || !isCropped {
		return file, err
	}
	var cut crop
	if _, err := fmt.Sscanf(sides, cropFormat, &cut[0], &cut[1], &cut[2], &cut[3]); err != nil {
		return nil, noFigure(ref)
	}
	info, err := picture.Inspect(file)
	if errors.Is(err, picture.ErrNotPicture) { // such as a metafile, which gets its own note
		return file, nil
	}
	w, h := info.Width, info.Height
	p, err := c.pictures.Crop(ctx, file, image.Rect(w*cut[0]/wholeSide, h*cut[1]/wholeSide, w-w*cut[2]/wholeSide, h-h*cut[3]/wholeSide))
	return p.Data, err
}
