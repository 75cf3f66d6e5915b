package eval

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lendeye/lendeye/internal/sample"
)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

var (
	saysOff     = pattern(`\b(off|un(checked|ticked|selected)|not (checked|ticked|selected)|disabled|empty)\b|\[ \]|☐`)
	saysOn      = pattern(`\b(on|checked|ticked|selected|enabled)\b|\[x\]|[☑✓✔✅]`)
	firstNumber = pattern(`^\D{0,24}(\d+)`)
)

// unsaid returns the facts that no line of a reading states beside their label.
func unsaid(facts []sample.Fact, reading string) (lacking []string) {
	lines := strings.Split(strings.ToLower(reading), "\n")
	for _, f := range facts {
		if !slices.ContainsFunc(lines, func(line string) bool { return states(line, f) }) {
			lacking = append(lacking, f.Label+": "+string(f.Kind)+" "+f.Value)
		}
	}
	return lacking
}

func states(line string, f sample.Fact) bool {
	_, after, found := strings.Cut(line, strings.ToLower(f.Label))
	switch {
	case !found:
		return false
	case f.Kind == sample.BarValue:
		const tolerance = 10 // a fiftieth of the axis
		m := firstNumber().FindStringSubmatch(after)
		if m == nil {
			return false
		}
		got, _ := strconv.ParseFloat(m[1], 64) // both are digits
		want, _ := strconv.ParseFloat(f.Value, 64)
		return math.Abs(got-want) <= tolerance
	case f.Kind == sample.Ticked && f.Value == "off":
		return saysOff().MatchString(line)
	case f.Kind == sample.Ticked:
		return saysOn().MatchString(line) && !saysOff().MatchString(line)
	}
	return holds(line, f.Value)
}
