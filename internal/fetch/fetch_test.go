package fetch

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lendeye/lendeye/internal/attachment"
)

func serve(t *testing.T, h http.HandlerFunc) *httptest.Server {
	s := httptest.NewServer(h)
	t.Cleanup(s.Close)
	return s
}

func TestOnlyPublicAddressesPassTheGuard(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808",
		false: "127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16 " +
			"192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1 ::127.0.0.1 " +
			"::ffff:127.0.0.1 ::ffff:10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::a9fe:a9fe 64:ff9b:1::1 2002:7f00:1:: 2002:7f00:1::%eth0 2001::1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := public(netip.MustParseAddr(address)); got != want {
				t.Errorf("public(%s) = %t", address, got)
			}
		}
	}
}

func TestAPrivateServerIsReachedOnlyIfAllowed(t *testing.T) {
	var hits atomic.Int32
	s := serve(t, func(w http.ResponseWriter, _ *http.Request) { hits.Add(1); fmt.Fprint(w, "pixels") })
	for _, host := range []string{"127.0.0.1", "localhost", "[::ffff:127.0.0.1]"} {
		if _, err := New(false).Get(t.Context(), strings.Replace(s.URL, "127.0.0.1", host, 1), admitAll); !errors.Is(err, ErrPrivate) {
			t.Errorf("%s: got %v", host, err)
		}
	}
	if data, err := New(true).Get(t.Context(), s.URL, admitAll); string(data) != "pixels" || hits.Load() != 1 {
		t.Errorf("got %q, %v after %d requests", data, err, hits.Load())
	}
}

func TestAGuardedClientUsesNoProxy(t *testing.T) {
	if New(false).http.Transport.(*http.Transport).Proxy != nil {
		t.Error("a proxy would resolve names where the guard cannot see them")
	}
}

func TestARedirectMeetsTheGuardToo(t *testing.T) {
	inner := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the barred server was reached") })
	outer := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, inner.URL, http.StatusFound) })
	c := newClient(nil, func(to netip.AddrPort) bool { return to.String() == outer.Listener.Addr().String() })
	if _, err := c.Get(t.Context(), outer.URL, admitAll); !errors.Is(err, ErrPrivate) {
		t.Errorf("got %v", err)
	}
}

func TestNothingSaysWhoIsAsking(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		for _, name := range []string{"Authorization", "Cookie", "Referer"} {
			if r.Header.Get(name) != "" {
				t.Errorf("%s was sent to %s", name, r.URL)
			}
		}
		if r.URL.Path == "/first" {
			w.Header().Set("Set-Cookie", "a=b")
			http.Redirect(w, r, "http://c:d@"+r.Host+"/second", http.StatusFound)
		}
	})
	if _, err := New(true).Get(t.Context(), strings.Replace(s.URL, "//", "//a:b@", 1)+"/first", admitAll); err != nil {
		t.Error(err)
	}
}

func TestEachFailureHasItsKindAndASteadyReason(t *testing.T) {
	const limit = 1000
	client := New(true)
	client.maxBytes = limit
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/loop":
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		case "/file":
			http.Redirect(w, r, "file:///picture.png", http.StatusFound)
		case "/declared":
			w.Header().Set("Content-Length", fmt.Sprint(limit+1))
		case "/cut":
			w.Header().Set("Content-Length", "10")
		case "/bomb":
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			defer z.Close()
			fmt.Fprint(z, strings.Repeat("a", limit+1))
		case "/stall":
			cancel()
			<-r.Context().Done()
		default:
			http.Error(w, "secret", http.StatusNotFound)
		}
	})
	for _, c := range []struct {
		url  string
		want error
	}{
		{"file:///picture.png", ErrScheme},
		{"/picture.png", ErrScheme},
		{"http:///picture.png", ErrScheme},
		{"http://%zz", ErrScheme},
		{s.URL + "/file", ErrScheme},
		{s.URL + "/declared", ErrTooLarge},
		{s.URL + "/bomb", ErrTooLarge},
		{s.URL + "/gone", ErrUnreachable},
		{s.URL + "/loop", ErrUnreachable},
		{s.URL + "/cut", ErrUnreachable},
		{s.URL + "/stall", ErrUnreachable},
	} {
		_, err := client.Get(ctx, c.url+"?signature=secret", admitAll)
		if !errors.Is(err, c.want) || string(attachment.ReasonFor(err, "")) != c.want.Error() || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %v", c.url, err, c.want)
		}
	}
}

func admitAll(context.Context, int64) error { return nil }
