package measure

import (
	"encoding/hex"
	"fmt"
	"math"
	"slices"
)

// A Colour is opaque and in sRGB. Its text is #rrggbb.
type Colour struct{ R, G, B uint8 }

func (c Colour) String() string { return "#" + hex.EncodeToString([]byte{c.R, c.G, c.B}) }

// MarshalText implements [encoding.TextMarshaler].
func (c Colour) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *Colour) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "#%02x%02x%02x", &c.R, &c.G, &c.B)
	return err
}

func (c Colour) luma() int { return (77*int(c.R) + 150*int(c.G) + 29*int(c.B)) >> 8 }

// distance is from 0 to 255. Hue counts for half as much as brightness, since compression blurs it.
func (c Colour) distance(o Colour) int {
	return distanceOf(int(c.R)-int(o.R), int(c.G)-int(o.G), int(c.B)-int(o.B))
}

func distanceOf(r, g, b int) int {
	luma := (77*r + 150*g + 29*b) / 256
	return max(abs(luma), (abs(r-luma)+1)/2, (abs(b-luma)+1)/2)
}

// chroma is 0 for a grey, and 255 for a pure hue.
func (c Colour) chroma() int { return int(max(c.R, c.G, c.B) - min(c.R, c.G, c.B)) }

// blend returns how far c is on the way from a to b, from 0 to 1, and how far it is off that way.
func (c Colour) blend(a, b Colour) (share float64, off int) {
	from, to, at := a.vector(), b.vector(), c.vector()
	var along, length float64
	for i, weight := range [...]float64{0.3, 0.59, 0.11} {
		along, length = along+weight*(at[i]-from[i])*(to[i]-from[i]), length+weight*(to[i]-from[i])*(to[i]-from[i])
	}
	share = min(max(along/max(length, 1), 0), 1)
	mix := func(i int) uint8 { return uint8(from[i] + share*(to[i]-from[i]) + 0.5) }
	return share, c.distance(Colour{mix(0), mix(1), mix(2)})
}

func (c Colour) vector() [3]float64 { return [3]float64{float64(c.R), float64(c.G), float64(c.B)} }

// A mean adds up colours.
type mean struct{ r, g, b, n int }

func (m *mean) add(c Colour, times int) {
	*m = mean{m.r + int(c.R)*times, m.g + int(c.G)*times, m.b + int(c.B)*times, m.n + times}
}

func (m mean) colour() Colour {
	n := max(m.n, 1)
	return Colour{uint8((m.r + n/2) / n), uint8((m.g + n/2) / n), uint8((m.b + n/2) / n)}
}

// usual returns the mean of the colours that are near the middle one in brightness. It reorders them.
func usual(colours []Colour) Colour {
	slices.SortFunc(colours, func(a, b Colour) int { return a.luma() - b.luma() })
	var m mean
	for _, c := range colours {
		if c.distance(colours[len(colours)/2]) <= 12 {
			m.add(c, 1)
		}
	}
	return m.colour()
}

// Near reports whether two measurements may be of one colour.
func (c Colour) Near(o Colour) bool { return c.distance(o) <= 12 }

// Hue returns a colour's angle on the colour wheel in degrees, from red. It reports false for a grey.
func (c Colour) Hue() (degrees int, ok bool) {
	r, g, b := float64(c.R), float64(c.G), float64(c.B)
	angle := math.Atan2(math.Sqrt(3)*(g-b), 2*r-g-b) * 180 / math.Pi
	degrees = (int(angle) + 360) % 360
	// Pale and dark tints have little chroma, but so have the bluish greys of many themes.
	bluish := degrees > 190 && degrees < 270
	return degrees, c.chroma() >= 45 || c.chroma() >= 18 && c.luma() > 215 || c.chroma() >= 22 && c.luma() < 64 && !bluish
}

// Tint is how far a colour is from another in hue alone, from 0 to 255.
func (c Colour) Tint(o Colour) int {
	r, g, b := int(c.R)-int(o.R), int(c.G)-int(o.G), int(c.B)-int(o.B)
	return min(max(r, g, b)-min(r, g, b), 255)
}
