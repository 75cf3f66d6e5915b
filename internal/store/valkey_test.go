package store_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/store"
)

func TestAStoppedServerFailsNothingAndIsRefilled(t *testing.T) {
	t.Parallel()
	var log logBuffer
	server := startServer(t)
	s, other := open(t, store.Options{URL: server.url(), Logger: log.logger()}), open(t, store.Options{URL: server.url()})
	other.Put(t.Context(), readings, record("read", "1"))
	check(t, other.Close())
	s.Get(t.Context(), readings, "read")
	s.Put(t.Context(), readings, record("written", "2"))

	server.stop()
	want(t, "a second offer", string(s.Offer(t.Context(), readings, record("read", "late")).Value), "1")
	s.Offer(t.Context(), readings, record("meanwhile", "3"))
	want(t, "from memory", values(t, s, readings, "read", "written", "meanwhile", "never"), "1 2 3 -")
	release, ok := s.Lease(t.Context(), readings, "a")
	release()
	want(t, "a lease is granted", ok, true)
	listed, err := s.List(t.Context(), readings, "")
	if err == nil || len(listed) != 3 || s.Status(t.Context()).Err == nil {
		t.Errorf("List gave %d records and %v, with status %v", len(listed), err, s.Status(t.Context()))
	}

	server.start()
	awaitHealth(t, s)
	want(t, "written back", values(t, open(t, store.Options{URL: server.url()}), readings, "read", "written", "meanwhile"), "1 2 3")
	want(t, "warnings", log.count("level=WARN"), 1)
}

func TestAServerThatRestartedUnnoticedIsRefilled(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	s := open(t, store.Options{URL: server.url()})
	s.Put(t.Context(), readings, record("a", "1"))
	server.stop()
	server.start()
	want(t, "at once", values(t, s, readings, "a"), "1")
	awaitHealth(t, s)
	want(t, "written back", values(t, open(t, store.Options{URL: server.url()}), readings, "a"), "1")
}

func TestWhatAnotherReplicaDeletedIsNotRefilled(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	s, other := open(t, store.Options{URL: server.url()}), open(t, store.Options{URL: server.url()})
	s.Put(t.Context(), readings, record("kept", "1"))
	s.Put(t.Context(), readings, record("forgotten", "2"))
	_, err := other.Delete(t.Context(), readings, "forgotten")
	check(t, err)
	check(t, other.Close())
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	eventually(t, "the copy in memory follows", func() bool {
		inMemory, _ := s.List(ended, readings, "") // a list that fails is of memory alone
		return len(inMemory) == 1
	})
	server.stop()
	server.start()
	want(t, "at once", values(t, s, readings, "kept", "forgotten"), "1 -")
	awaitHealth(t, s)
	want(t, "written back", values(t, open(t, store.Options{URL: server.url()}), readings, "kept", "forgotten"), "1 -")
}

func TestAHungServerFailsNothingAndStaysTheTruth(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	s, other := open(t, store.Options{URL: server.url()}), open(t, store.Options{URL: server.url()})
	s.Put(t.Context(), readings, record("deleted", "1"))
	_, err := other.Delete(t.Context(), readings, "deleted")
	check(t, err)
	other.Put(t.Context(), readings, record("contested", "first"))
	s.Put(t.Context(), readings, record("kept", "2"))

	server.do("CLIENT", "PAUSE", "3500")
	want(t, "from memory", values(t, s, readings, "kept"), "2")
	want(t, "an offer", string(s.Offer(t.Context(), readings, record("contested", "second")).Value), "second")
	awaitHealth(t, s)
	want(t, "afterwards", values(t, s, readings, "deleted", "contested", "kept"), "- first 2")
}

func TestAFullServerIsStillRead(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	s, other := open(t, store.Options{URL: server.url()}), open(t, store.Options{URL: server.url()})
	other.Put(t.Context(), readings, record("before", "1"))
	server.do("CONFIG", "SET", "maxmemory", "1")
	s.Offer(t.Context(), readings, record("meanwhile", "2"))
	want(t, "a second offer", string(s.Offer(t.Context(), readings, record("before", "late")).Value), "1")
	want(t, "listed", names(t, s, readings, ""), "before meanwhile")
	want(t, "status has an error", s.Status(t.Context()).Err != nil, true)
	server.do("CONFIG", "SET", "maxmemory", "0")
	awaitHealth(t, s)
	want(t, "written back", values(t, other, readings, "meanwhile"), "2")
}

func TestOriginalsLeaveRoomUnderTheServersOwnLimit(t *testing.T) {
	t.Parallel()
	o := store.Options{URL: startServer(t, "--maxmemory", "9mb").url()}
	s := open(t, o)
	for i := range 5 {
		s.Put(t.Context(), originals, record(fmt.Sprint(i), strings.Repeat("x", 1<<20)))
	}
	check(t, s.Close())
	want(t, "originals", names(t, open(t, o), originals, ""), "1 2 3 4")
}

func TestClosedIdleConnectionsAreNoOutage(t *testing.T) {
	t.Parallel()
	var log logBuffer
	server := startServer(t)
	s := open(t, store.Options{URL: server.url(), Logger: log.logger()})
	s.Put(t.Context(), readings, record("a", "1"))
	server.do("CLIENT", "KILL", "TYPE", "normal")
	check(t, s.Status(t.Context()).Err)
	want(t, "warnings", log.count("level=WARN"), 0)
}

func TestAPasswordIsUsedAndNeverShown(t *testing.T) {
	t.Parallel()
	var log logBuffer
	server := startServer(t, "--requirepass", "right/secret")
	check(t, open(t, store.Options{URL: "redis://:right%2Fsecret@" + server.address() + "/2"}).Status(t.Context()).Err)
	status := open(t, store.Options{URL: "redis://:wrong-secret@" + server.address(), Logger: log.logger()}).Status(t.Context())
	if status.Err == nil || strings.Contains(fmt.Sprint(status), "secret") || log.count("secret") > 0 {
		t.Errorf("status with a wrong password: %v", status)
	}
}

func TestTLSNeedsACertificateThatTheSystemTrusts(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE does not count everywhere")
	}
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // lends its certificate and its port
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	check(t, err)
	file := filepath.Join(t.TempDir(), "server.pem")
	check(t, os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	_, port, _ := net.SplitHostPort(donor.Listener.Addr().String())
	server := startServer(t, "--tls-port", port, "--tls-cert-file", file, "--tls-key-file", file, "--tls-auth-clients", "no")

	for _, scheme := range []string{"valkeys", "rediss"} {
		address := scheme + "://127.0.0.1:" + port
		if err := open(t, store.Options{URL: address}).Status(t.Context()).Err; !strings.Contains(fmt.Sprint(err), "certificate") {
			t.Errorf("%s with an unknown certificate: %v", scheme, err)
		}
		trusting := exec.CommandContext(t.Context(), os.Args[0], "child", "compete", "over TLS", address, "")
		trusting.Env = append(os.Environ(), "SSL_CERT_FILE="+file)
		if out, err := trusting.CombinedOutput(); err != nil {
			t.Errorf("%s: %v: %s", scheme, err, out)
		}
	}
	want(t, "stored", values(t, open(t, store.Options{URL: server.url()}), readings, "0"), "over TLS")
}

func TestKeysOfTheFirstFormatAreRead(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	const (
		p       = "{lendeye}:1:"
		written = "\x00\x00\x01\xa0\x5a\x43\xfc\x00" // 1788220800000
		never   = "\x00\x00\x00\x00\x00\x00\x00\x00"
		hour    = "\x00\x00\x01\xa0\x5a\x7a\xea\x80"
		rank2   = "\x00\x00\x00\x00\x00\x00\x00\x02"
	)
	for _, command := range [][]string{
		{"MSET", p + "identity", "FIRST", p + "bytes", "161",
			p + "record::reading:abc", written + written + never + rank2 + "a red square",
			p + "record:team:original:abc", written + written + never + never + "\x89PNG",
			p + "record::fact:blind", written + written + hour + never + "yes"},
		{"ZADD", p + "ids", "0", ":reading:abc", "0", "team:original:abc", "0", ":fact:blind"},
		{"HSET", p + "sizes", ":reading:abc", "56", "team:original:abc", "53", ":fact:blind", "52"},
		{"ZADD", p + "used:original", "1788220800000", "team:original:abc"},
		{"ZADD", p + "used:other", "1788220800000", ":reading:abc", "1788220800000", ":fact:blind"},
		{"ZADD", p + "expires", "1788224400000", ":fact:blind"},
	} {
		server.do(command...)
	}
	checkFirstFormat(t, store.Options{URL: server.url()})
}
