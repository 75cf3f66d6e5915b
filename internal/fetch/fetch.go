// Package fetch downloads an attachment that a request names by URL. The URL is a stranger's, so the
// download is bounded, carries no credentials and by default reaches only the public internet.
package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
)

const (
	shortBytes   = 2 << 20
	maxTime      = 20 * time.Second
	maxRedirects = 5
)

// Every error of [Client.Get] wraps one of these.
const (
	ErrScheme      = attachment.NotHTTP
	ErrPrivate     = attachment.PrivateURL
	ErrTooLarge    = attachment.TooLargeURL
	ErrUnreachable = attachment.Unreachable
)

// A Client downloads attachments. It is safe for concurrent use.
type Client struct {
	http     *http.Client
	maxBytes int64
}

// New returns a client. Unless allowPrivate is set it connects to public addresses only, and
// ignores HTTP_PROXY, because a proxy would resolve names out of the guard's sight.
func New(allowPrivate bool) *Client {
	if allowPrivate {
		return newClient(http.ProxyFromEnvironment, func(netip.AddrPort) bool { return true })
	}
	return newClient(nil, func(to netip.AddrPort) bool { return public(to.Addr()) })
}

func newClient(proxy func(*http.Request) (*url.URL, error), allowed func(netip.AddrPort) bool) *Client {
	// Control sees the address itself, after any look-up and before any packet is sent.
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err != nil || !allowed(to) {
			return ErrPrivate
		}
		return nil
	}}
	return &Client{maxBytes: attachment.MaxBytes, http: &http.Client{
		Timeout: maxTime,
		Transport: &http.Transport{
			Proxy:                  proxy,
			DialContext:            dialer.DialContext,
			DisableKeepAlives:      true,
			MaxResponseHeaderBytes: 64 << 10,
		},
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects {
				return fmt.Errorf("more than %d redirects", maxRedirects)
			}
			return prepare(req)
		},
	}}
}

// prepare checks a request's scheme, and removes what would say who is asking.
func prepare(req *http.Request) error {
	if req.URL.Scheme != "http" && req.URL.Scheme != "https" || req.URL.Hostname() == "" {
		return ErrScheme
	}
	req.URL.User = nil
	req.Header = http.Header{"User-Agent": {"lendeye"}, "Accept": {"*/*"}}
	return nil
}

// Get downloads address: at most 64 MiB, within 20 seconds. Its errors leave the URL out, since
// signed URLs hold secrets. It calls admit with the bytes that it is about to hold.
func (c *Client) Get(ctx context.Context, address string, admit func(context.Context, int64) error) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || prepare(req) != nil {
		return nil, ErrScheme
	}
	data, err := c.download(req, admit)
	if err == nil {
		return data, nil
	}
	if known, ok := errors.AsType[attachment.Reason](err); ok {
		return nil, known
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
}

func (c *Client) download(req *http.Request, admit func(context.Context, int64) error) ([]byte, error) {
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d", resp.StatusCode)
	}
	if resp.ContentLength > c.maxBytes {
		return nil, ErrTooLarge
	}
	// Most answers of unknown length are short, and need no room set aside for the longest.
	var data bytes.Buffer
	body, most := io.LimitReader(resp.Body, c.maxBytes+1), resp.ContentLength
	if most < 0 {
		n, err := data.ReadFrom(io.LimitReader(body, shortBytes))
		if err != nil {
			return nil, err
		}
		most = n
		if n == shortBytes {
			most = c.maxBytes
		}
	}
	if err := admit(req.Context(), most); err != nil {
		return nil, err
	}
	data.Grow(int(max(0, resp.ContentLength)) + bytes.MinRead)
	if _, err := data.ReadFrom(body); err != nil {
		return nil, err
	}
	if int64(data.Len()) > c.maxBytes {
		return nil, ErrTooLarge
	}
	return data.Bytes(), nil
}
