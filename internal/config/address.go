package config

import (
	"net/url"
	"path"
	"strings"
)

// PathFor returns the path under which the provider speaks a wire, given one of its base URLs.
// That is the table's, unless the base is an address that the table lacks, such as a coding
// plan's. Wrong means that the base certainly does not serve the wire.
func (k Known) PathFor(base *url.URL, wire string) (under string, wrong bool) {
	have := strings.TrimRight(base.Path, "/")
	want, err := url.Parse(k.URLs[wire])
	if err != nil || want.Host == "" {
		return have, false
	}
	if Unversioned(have) == Unversioned(want.Path) {
		// OpenAI's SDKs add no version, and a local runtime wants one.
		return want.Path, k.Local && have != want.Path && (wire == chat || wire == responses)
	}
	// Vendors keep Messages in a folder named for Anthropic.
	wrong = base.Host == want.Host && strings.Contains(have, "anthropic") != strings.Contains(want.Path, "anthropic")
	for _, address := range k.URLs {
		wrong = wrong || Unversioned(address) == Unversioned(want.Scheme+"://"+want.Host+have)
	}
	if wrong {
		return want.Path, true
	}
	return have, false
}

// Unversioned drops a closing /v1 or /v1beta.
func Unversioned(address string) string {
	address = strings.TrimRight(address, "/")
	if dir, version := path.Split(address); version == "v1" || version == "v1beta" {
		return strings.TrimSuffix(dir, "/")
	}
	return address
}
