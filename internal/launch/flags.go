package launch

import (
	"slices"
	"strings"
)

// flags are a client's arguments. What follows "--" is never a flag.
type flags []string

// take removes every use of a flag that has one value, and returns the values.
// It knows "--name value", "--name=value" and "-nvalue".
func (f *flags) take(names ...string) (values []string) {
	var kept flags
	for rest := *f; len(rest) > 0; rest = rest[1:] {
		if rest[0] == "--" {
			kept = append(kept, rest...)
			break
		}
		if value, ok := attached(rest[0], names); ok {
			values = append(values, value)
		} else if slices.Contains(names, rest[0]) && len(rest) > 1 {
			values, rest = append(values, rest[1]), rest[1:]
		} else {
			kept = append(kept, rest[0])
		}
	}
	*f = kept
	return values
}

func attached(arg string, names []string) (value string, ok bool) {
	for _, name := range names {
		if value, ok := strings.CutPrefix(arg, name+"="); ok {
			return value, true
		}
		if value, ok := strings.CutPrefix(arg, name); ok && len(name) == 2 && value != "" {
			return value, true
		}
	}
	return "", false
}

// value returns a flag's last value and leaves it in place.
func (f *flags) value(names ...string) string {
	scratch := *f
	return last(scratch.take(names...))
}

// each returns all of a flag's values and leaves it in place. With several, its values go on up
// to the next flag.
func (f *flags) each(several bool, names ...string) (values []string) {
	open := false
	for _, arg := range *f {
		value, isAttached := attached(arg, names)
		switch {
		case arg == "--":
			return values
		case isAttached:
			values, open = append(values, value), false
		case strings.HasPrefix(arg, "-"):
			open = slices.Contains(names, arg)
		case open:
			values, open = append(values, arg), several
		}
	}
	return values
}

func (f *flags) has(names ...string) bool {
	for _, arg := range *f {
		if arg == "--" {
			break
		}
		if slices.Contains(names, arg) {
			return true
		}
	}
	return false
}

func last(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}
