package main

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	streamEvents = 2000
	// A paced stream's events each say when they were sent.
	pacedEvents, pace = 50, 10 * time.Millisecond
)

// playRole serves as the upstream or as the floor, if asked to. Each is a process
// of its own so that its CPU time is counted apart.
func playRole(role string, args []string) bool {
	server := httptest.NewUnstartedServer(http.HandlerFunc(answer))
	switch role {
	case "upstream":
		server.Start()
	case "upstream-tls":
		server.EnableHTTP2 = true
		server.StartTLS()
		check(os.WriteFile(args[0], pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	case "floor":
		server.Config.Handler = floor(must(url.Parse(args[0])))
		server.Start()
	default:
		return false
	}
	fmt.Println(server.URL)
	select {}
}

// floor is a bare reverse proxy, with the full duplex that keeps streams whole.
func floor(upstream *url.URL) http.Handler {
	reverse := httputil.NewSingleHostReverseProxy(upstream)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		check(http.NewResponseController(w).EnableFullDuplex())
		reverse.ServeHTTP(w, r)
	})
}

// answer drains a request and answers in Chat's shape. The start of the path
// picks a delay, a long stream, a paced one, or a short one if the request asks for it.
func answer(w http.ResponseWriter, r *http.Request) {
	if r.TLS != nil && r.ProtoMajor != 2 {
		http.Error(w, "this upstream is for HTTP/2", http.StatusHTTPVersionNotSupported)
		return
	}
	if r.Method == http.MethodGet {
		list(w, r)
		return
	}
	mode, _, _ := strings.Cut(r.URL.Path[1:], "/")
	events := 0
	switch mode {
	case "stream":
		events = streamEvents
	case "paced":
		events = pacedEvents
	case "asked":
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte(`"stream":true`)) {
			events = 1
		}
	}
	_, _ = io.Copy(io.Discard, r.Body)
	if delay, err := time.ParseDuration(mode); err == nil {
		time.Sleep(delay)
	}
	if events == 0 {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id":"1","object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":%q},"finish_reason":"stop"}],`+
			`"usage":{"prompt_tokens":9,"completion_tokens":9,"total_tokens":18}}`, prose(newRandom(1, 1), 2000))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for i := range events {
		word := fmt.Sprint("word", i)
		if mode == "paced" {
			time.Sleep(pace)
			word = fmt.Sprint("at", time.Now().UnixNano())
		}
		fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":\"%s \"}}]}\n\n", word)
		_ = http.NewResponseController(w).Flush()
	}
	fmt.Fprint(w, "data: {\"choices\":[{\"index\":0,\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
}

// list answers at one path only, so that the eyes' address has no list of models.
func list(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/listed/v1/models" {
		http.NotFound(w, r)
		return
	}
	const model = `{"id":"m","context_length":131072,"architecture":{"input_modalities":["text"],"output_modalities":["text"]}}`
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"data":[%s%s]}`, strings.Repeat(model+",", 499), model)
}
