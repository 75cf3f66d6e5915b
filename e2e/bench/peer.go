package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/lendeye/lendeye/e2e/rig"
)

// peerSettings has opencodex describe pictures for the blind model, and turns off
// all that it would do besides.
const peerSettings = `{
  "port": %d, "hostname": "127.0.0.1", "defaultProvider": "mock",
  "providers": {"mock": {
    "adapter": "openai-chat", "baseUrl": "%s/asked/v1", "apiKey": "bench-key", "allowPrivateNetwork": true,
    "liveModels": false, "models": ["blind", "sighted", "looker"], "noVisionModels": ["blind"]}},
  "visionSidecar": {"backend": "routed", "model": "mock/looker"},
  "catalogAutoRefresh": {"enabled": false},
  "clientIntegrations": {"codex": false, "grok": false, "claude-desktop": false}
}`

func (b *bench) peer() {
	if b.opencodex == "" {
		fmt.Println("opencodex is not installed: see -opencodex.")
		return
	}
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	l.Close()
	home, port := must(os.MkdirTemp(b.dir, "")), l.Addr().(*net.TCPAddr).Port
	check(os.WriteFile(filepath.Join(home, "config.json"), fmt.Appendf(nil, peerSettings, port, b.upstream), 0o600))
	modules := filepath.Join(b.opencodex, "node_modules")
	bun := must(filepath.Glob(filepath.Join(modules, "@oven", "*", "bin", "bun")))
	if len(bun) == 0 {
		panic("there is no bun under " + modules)
	}
	peer, _ := rig.Start(b, []string{"HOME=" + home, "OPENCODEX_HOME=" + home, "OCX_TELEMETRY=0", "DO_NOT_TRACK=1", "OCX_DISABLE_UPDATE_CHECK=1"},
		bun[0], filepath.Join(modules, "@bitkyc08", "opencodex", "src", "cli", "index.ts"), "start")
	time.Sleep(5 * time.Second)
	idle, ours := peer.RSS(), b.binary.Serve(b, b.chatOnly(b.upstream))

	heading("CPU ms a request", "wire", "lendeye", "opencodex", "times less")
	measure := func(w string, work workload) {
		path, body := b.request(w, work.model, work.load)
		_, prefixed := b.request(w, "mock/"+work.model, work.load)
		send := func() { post(http.DefaultClient, "http://"+l.Addr().String()+path, prefixed) }
		send() // it reads at most 8 new pictures a request, and warming up reads the rest
		got := compare(cpuOf(ours.PID(), through(http.DefaultClient, ours.URL+path, work.model, work.load, body)), cpuOf(peer.PID(), send))
		row(work.name, w, ms(got[0]), ms(got[1]), ratio(got[1], got[0]))
	}
	for _, w := range translatedWires { // both proxies translate these
		measure(w, workloads[0])
		measure(w, workloads[2])
	}
	for _, work := range workloads {
		measure("chat", work)
	}
	fmt.Printf("\nopencodex idled at %s and peaked at %s; lendeye peaked at %s.\n", idle, peer.PeakRSS(), ours.PeakRSS())
}
