package rig

import "regexp"

// Start runs any program that prints its address, and returns that once it has.
func Start(t TB, env []string, argv ...string) (p *Process, url string) {
	p = start(t, env, argv...)
	return p, p.awaitLog(regexp.MustCompile(`https?://[\w.]+:\d+`))[0]
}
