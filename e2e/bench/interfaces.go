package main

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/document/doctest"
)

// freshHome returns an empty home that shares the compiled PDF engine.
func (b *bench) freshHome() string {
	home, cache := must(os.MkdirTemp(b.dir, "")), filepath.Join(b.dir, "cache")
	check(os.MkdirAll(cache, 0o700))
	check(os.Symlink(cache, filepath.Join(home, "cache")))
	return home
}

func (b *bench) program(home string, args ...string) *exec.Cmd {
	cmd := exec.Command(string(b.binary), args...)
	cmd.Dir, cmd.Env = b.dir, []string{"PATH=" + os.Getenv("PATH"), "LENDEYE_OFFLINE=1", "LENDEYE_HOME=" + home, "LENDEYE_MODELS=" + string(b.models)}
	return cmd
}

func (b *bench) command(home string, args ...string) string {
	out, err := b.program(home, args...).CombinedOutput()
	if err != nil {
		panic(fmt.Sprintf("lendeye %v: %v\n%.1000s", args, err, out))
	}
	return string(out)
}

// dial starts a JSON-RPC server on stdio, and returns a way to call it.
func (b *bench) dial(home string, args ...string) (call func(method, params string)) {
	cmd := b.program(home, args...)
	in, out := must(cmd.StdinPipe()), bufio.NewReaderSize(must(cmd.StdoutPipe()), 1<<20)
	check(cmd.Start())
	b.Cleanup(func() {
		in.Close()
		_, _ = io.Copy(io.Discard, out)
		_ = cmd.Wait() // the run is over
	})
	return func(method, params string) {
		must(fmt.Fprintf(in, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params))
		for {
			line := must(out.ReadString('\n'))
			if head := line[:min(len(line), 40)]; strings.Contains(head, `"error"`) || strings.Contains(line, `"noted"`) || strings.Contains(line, `"isError":true`) {
				panic(line)
			} else if strings.Contains(head, `"result"`) {
				return
			}
		}
	}
}

func (b *bench) mcp(home string, args ...string) (call func(method, params string)) {
	call = b.dial(home, append([]string{"mcp"}, args...)...)
	call("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	return call
}

// interfaces times each kind of file through each interface that takes paths. The first
// column converts it afresh; the others find it in the store.
func (b *bench) interfaces() {
	heading("wall ms", "`describe`, first time", "baseline", "`describe`", "`ask`", "`Attach`", "MCP `read_file`", "RPC `turn.send`")
	config := b.file("interfaces.toml", []byte(settings(b.upstream, b.upstream, "")))
	home, engine := b.freshHome(), b.engine()
	mcp, rpc := b.mcp(home, "--config", config), b.dial(home, "rpc", "--config", config)
	sessions := 0
	for _, input := range b.documents() {
		path := b.file(input.file, input.data)
		subjects := []subject{
			wallOf(func() { b.command(b.freshHome(), "describe", "--config", config, path) }),
			wallOf(func() { b.command(home, "describe", "--config", config, path) }),
			wallOf(func() { b.command(home, "ask", "--config", config, "-m", "main/sighted", "Well?", path) }),
			wallOf(func() { must(engine.Attach(context.Background(), lendeye.Draft{Files: []lendeye.File{{Path: path}}})) }),
			wallOf(func() { mcp("tools/call", fmt.Sprintf(`{"name":"read_file","arguments":{"path":%q}}`, path)) }),
			wallOf(func() {
				sessions++
				rpc("turn.send", fmt.Sprintf(`{"session_key":"%d","model":"main/sighted","content":"Well?","media":[%q]}`, sessions, path))
			}),
		}
		_, missing := exec.LookPath("pdftotext")
		if filepath.Ext(path) == ".pdf" && missing == nil {
			subjects = append(subjects, wallOf(func() { must(exec.Command("pdftotext", path, "-").Output()) }))
		}
		got, baseline := compare(subjects...), ""
		if len(got) > 6 {
			baseline = "`pdftotext` " + ms(got[6])
		}
		row(input.name, ms(got[0]), baseline, ms(got[1]), ms(got[2]), ms(got[3]), ms(got[4]), ms(got[5]))
	}
}

type input struct {
	name, file string
	data       []byte
}

func (b *bench) documents() []input {
	r := newRandom(b.seed, 4)
	plain := strings.NewReplacer("(", "", ")", "")
	pages := func(n int) []string {
		texts := make([]string, n)
		for i := range texts {
			texts[i] = plain.Replace(prose(r, 2000))
		}
		return texts
	}
	rows := func(n int) [][]string {
		cells := make([][]string, n)
		for i := range cells {
			cells[i] = strings.Fields(plain.Replace(prose(r, 50)))
		}
		return cells
	}
	screen, _ := screenshot(b.seed, 1920, 1080, true)
	inputs := []input{{"1080p screenshot", "screen.png", screen}, {"12 MP photo", "photo.jpg", photoJPEG(b.seed, 4032, 3024)}}
	for _, n := range []int{20, 200} {
		texts := doctest.Parts{}
		for i, text := range pages(n) {
			texts[fmt.Sprint(i, ".txt")] = text
		}
		inputs = append(inputs,
			input{fmt.Sprintf("zip, %d texts", n), fmt.Sprint(n, ".zip"), texts.Zip()},
			input{fmt.Sprintf("mail with a docx of %d pages", n), fmt.Sprint(n, ".eml"), mail(doctest.Docx(strings.Join(pages(n), "\n")))},
			input{fmt.Sprintf("GBK log, %d KB", 20*n), fmt.Sprint(n, ".log"), legacyLog(r, 20_000*n)},
			input{fmt.Sprintf("PDF, %d pages", n), fmt.Sprint(n, ".pdf"), doctest.PDF(pages(n)...)},
			input{fmt.Sprintf("docx, %d pages", n), fmt.Sprint(n, ".docx"), doctest.Docx(strings.Join(pages(n), "\n"))},
			input{fmt.Sprintf("xlsx, %d rows", 50*n), fmt.Sprint(n, ".xlsx"), doctest.Xlsx(rows(50 * n)...)},
			input{fmt.Sprintf("text, %d KB", 20*n), fmt.Sprint(n, ".txt"), []byte(prose(r, 20_000*n))})
	}
	return inputs
}

func mail(docx []byte) []byte {
	return fmt.Appendf(nil, `From: a@example.com
To: b@example.com
Subject: The report
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary=part

--part

It is attached.
--part
Content-Disposition: attachment; filename=report.docx
Content-Transfer-Encoding: base64

%s
--part--
`, base64.StdEncoding.EncodeToString(docx))
}

func legacyLog(r *rand.Rand, size int) (log []byte) {
	line := must(simplifiedchinese.GBK.NewEncoder().String("订单 %d 已经发货，正在等待用户确认收货地址\n"))
	for len(log) < size {
		log = fmt.Appendf(log, line, r.IntN(1e6))
	}
	return log
}
