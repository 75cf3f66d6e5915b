package fake

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/image/webp"
)

// Picture is a picture found in a request.
type Picture struct {
	Data          []byte
	MediaType     string // of the bytes
	URL           string // a remote URL or a file id, in place of Data
	Width, Height int
	InTool        bool
}

// Seed is the colour of the top-left pixel: the seed given to PNG or Noisy,
// unless lossy compression has shifted it.
func (p Picture) Seed() uint32 { return decodePicture(p.Data).corner }

// Quadrants is the right answer to the canary.
func (p Picture) Quadrants() string { return decodePicture(p.Data).quadrants }

// Shows is the default reading of a picture. It names the size and the top-left
// pixel's colour, so that a test can tell which picture was read.
func Shows(picture []byte) string { return Report(decodePicture(picture).String()) }

// Report returns a reading that opens with some text, and is as long as a real model's.
func Report(opening string) string {
	return opening + " It fills the frame from edge to edge, and is lit evenly throughout. Nothing in it is " +
		"highlighted, and no arrow or other mark points at any part. It is neither a chart nor a diagram, " +
		"so there are no values, labels or connections to give. Nothing was blurred, hidden or beyond the frame, as far as one can tell."
}

// PNG returns a flat picture whose colour is the seed's low 24 bits.
func PNG(width, height int, seed uint32) []byte {
	// Past 16 entries a palette takes a byte a pixel, the codec's fastest path.
	palette := slices.Repeat(color.Palette{colourOf(seed)}, 17)
	return encodePNG(image.NewPaletted(image.Rect(0, 0, width, height), palette), png.BestSpeed)
}

// Noisy returns an incompressible PNG of 3 bytes a pixel, with a flat 32 px
// corner of the seed's colour.
func Noisy(width, height int, seed uint32) []byte {
	var key [32]byte
	binary.BigEndian.PutUint32(key[:], seed)
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	rand.NewChaCha8(key).Read(img.Pix) //nolint:errcheck // it never fails
	for i := 3; i < len(img.Pix); i += 4 {
		img.Pix[i] = 0xff
	}
	draw.Draw(img, image.Rect(0, 0, 32, 32), image.NewUniform(colourOf(seed)), image.Point{}, draw.Src)
	return encodePNG(img, png.NoCompression)
}

func colourOf(seed uint32) color.Color {
	return color.RGBA{R: uint8(seed >> 16), G: uint8(seed >> 8), B: uint8(seed), A: 0xff}
}

func encodePNG(img image.Image, level png.CompressionLevel) []byte {
	var b bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: level}).Encode(&b, img); err != nil {
		panic("fake: " + err.Error())
	}
	return b.Bytes()
}

var formats = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

var codecs = map[string]struct {
	header func(io.Reader) (image.Config, error)
	pixels func(io.Reader) (image.Image, error)
}{
	"image/png":  {png.DecodeConfig, png.Decode},
	"image/jpeg": {jpeg.DecodeConfig, jpeg.Decode},
	"image/gif":  {gif.DecodeConfig, gif.Decode},
	"image/webp": {webp.DecodeConfig, webp.Decode},
}

const maxPixels = 128 << 20

// A decoding is all that the model sees in a picture.
type decoding struct {
	ok            bool
	width, height int
	corner        uint32
	quadrants     string
}

func (d decoding) String() string {
	if !d.ok {
		return "An unreadable picture."
	}
	return fmt.Sprintf("A #%06x picture of %dx%d pixels.", d.corner, d.width, d.height)
}

type digest = [sha256.Size]byte

// decode remembers recent pictures, since every turn replays them all.
func (p *Provider) decode(data []byte) decoding {
	p.mu.Lock()
	if p.decoded == nil {
		p.decoded, _ = lru.New[digest, decoding](1024) // fails only on a size below 1
	}
	p.mu.Unlock()
	key := sha256.Sum256(data)
	d, known := p.decoded.Get(key)
	if !known {
		d = decodePicture(data)
		p.decoded.Add(key, d)
	}
	return d
}

func decodePicture(data []byte) decoding {
	codec, known := codecs[http.DetectContentType(data)]
	if !known {
		return decoding{}
	}
	size, err := codec.header(bytes.NewReader(data))
	if err != nil || int64(size.Width)*int64(size.Height) > maxPixels {
		return decoding{}
	}
	d := decoding{ok: true, width: size.Width, height: size.Height}
	if isAnimatedWebP(data) {
		return d // the decoder reads only its header
	}
	img, err := codec.pixels(bytes.NewReader(data))
	if err != nil || img.Bounds().Empty() {
		return decoding{}
	}
	at := func(xQuarters, yQuarters int) color.Color {
		b := img.Bounds()
		return img.At(b.Min.X+b.Dx()*xQuarters/4, b.Min.Y+b.Dy()*yQuarters/4)
	}
	c := color.NRGBAModel.Convert(at(0, 0)).(color.NRGBA)
	d.corner = uint32(c.R)<<16 | uint32(c.G)<<8 | uint32(c.B)
	d.quadrants = strings.Join([]string{nameOf(at(1, 1)), nameOf(at(3, 1)), nameOf(at(1, 3)), nameOf(at(3, 3))}, ", ")
	return d
}

func isAnimatedWebP(data []byte) bool {
	return len(data) > 20 && string(data[8:16]) == "WEBPVP8X" && data[20]&0x02 != 0
}

// nameOf names the nearest of the canary's colours.
func nameOf(c color.Color) string {
	names := []string{"red", "green", "blue", "yellow", "black", "white"}
	return names[color.Palette{
		colourOf(0xe00000), colourOf(0x00b000), colourOf(0x0000e0), colourOf(0xffff00), color.Black, color.White,
	}.Index(c)]
}
