package config

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// origins checks allowed_origins, and spells each as a browser sends it.
func (r *resolver) origins(list []string) []string {
	list = slices.Clone(list)
	for i, raw := range list {
		if r.pending(raw) {
			continue
		}
		origin, fault := parseOrigin(raw)
		if fault != "" {
			r.add(key{"allowed_origins"}.at(i), "%s", fault)
		}
		list[i] = origin
	}
	return list
}

func parseOrigin(raw string) (origin, fault string) {
	const form = `must be a web page's origin, SCHEME://HOST[:PORT], such as "http://localhost:5173"`
	raw = strings.ToLower(strings.TrimSpace(raw))
	u, err := url.Parse(raw)
	switch {
	case strings.Contains(raw, "*"):
		return "", `cannot hold "*", since each page that it admits can use this proxy's keys; list the origins one by one`
	case raw == "null" || strings.HasPrefix(raw, "file:"):
		return "", `cannot admit a page opened from a file, since any site can pose as one; serve it from an address such as "http://localhost:5173"`
	case err != nil || u.Scheme == "" || u.Hostname() == "" || u.User != nil:
		return "", form
	case strings.ContainsFunc(u.Host, func(c rune) bool { return c > unicode.MaxASCII }):
		return "", `must spell its host as browsers send it, in the form that starts with "xn--"`
	}
	origin = u.Scheme + "://" + strings.TrimSuffix(u.Host, ":"+u.Port())
	if u.Port() != "" {
		port, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil {
			return "", form
		}
		if usual := u.Scheme == "http" && port == 80 || u.Scheme == "https" && port == 443; !usual {
			origin += ":" + strconv.FormatUint(port, 10)
		}
	}
	if u.Path != "" && u.Path != "/" || u.RawQuery != "" || u.Fragment != "" {
		return "", "cannot have a path, since browsers name only the origin; write " + strconv.Quote(origin)
	}
	return origin, ""
}
