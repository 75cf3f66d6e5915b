//go:build linux

package proofs

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/lendeye/lendeye/e2e/rig"
)

func TestANewProxyCompilesThePDFEngineUnaskedAndLeavesNoChild(t *testing.T) {
	upstream := newSink(t, 0)
	proxy := lendeye.Serve(t, rig.Options{Config: settings(upstream.url, upstream.url), Home: t.TempDir()})
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		compiled, _ := filepath.Glob(filepath.Join(proxy.Home, "cache", "wazero-*", "*"))
		if compiled != nil && proxy.Children() == nil {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("the cache has %v, and there are %d children", compiled, len(proxy.Children()))
		}
	}
	if peak := proxy.PeakRSS(); peak > 100e6 {
		t.Errorf("the proxy itself took %s", peak)
	}
}
