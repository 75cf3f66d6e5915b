package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/clipboard"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/rpc"
)

// askPatience is how long a pipe may stay open before ask says that it is waiting.
const askPatience = 3 * time.Second

type askFlags struct {
	model, pages              string
	clipboard, asJSON, dryRun bool
}

func (a *app) askCommand() *cobra.Command {
	var flags askFlags
	c := &cobra.Command{
		Use:   `ask -m PROVIDER/MODEL "TEXT" [FILE...]`,
		Short: "Ask any model about some files",
		Long: `Send one message with attachments, and stream the answer to standard output.
Each attachment's fate, the endpoint, the cost and the window used go to standard
error.

FILE is a path, a URL, the id printed in a reading, or - for standard input.
Piped input is attached too, and is the message itself if there is no TEXT.`,
		Example: `  lendeye ask -m deepseek/deepseek-chat "Why did this build fail?" build.png
  lendeye ask -m ollama/qwen3 "Summarise this" report.pdf --pages 1-10
  lendeye ask -m deepseek/deepseek-chat --clipboard "What does this dialog want?"
  git diff | lendeye ask -m ollama/qwen3 "Write a commit message"`,
		RunE: func(c *cobra.Command, args []string) error {
			if flags.model == "" {
				return errors.New("name a model with -m PROVIDER/MODEL, as in `lendeye ask -m deepseek/deepseek-chat \"What is this?\" picture.png`")
			}
			turn, err := a.askTurn(c.Context(), args, flags)
			if err != nil {
				return err
			}
			ctx, stop := interruptible(c.Context())
			defer stop()
			engine, err := a.engine(lendeye.Options{Reach: lendeye.Anywhere})
			if err != nil {
				return err
			}
			defer engine.Close()
			if flags.dryRun {
				return a.askDryRun(ctx, engine.NewConversation(), turn)
			}
			return a.ask(ctx, engine.NewConversation(), turn, flags.asJSON)
		},
	}
	c.Flags().StringVarP(&flags.model, "model", "m", "", "ask `PROVIDER/MODEL`")
	c.Flags().BoolVar(&flags.clipboard, "clipboard", false, "attach the picture on the clipboard")
	c.Flags().StringVar(&flags.pages, "pages", "", "send only these `PAGES` of a document, as in 1-5,9")
	c.Flags().BoolVar(&flags.asJSON, "json", false, "print the answer, the fates and the usage as JSON")
	c.Flags().BoolVar(&flags.dryRun, "dry-run", false, "print the request's body, and call no model")
	a.eyesFlag(c)
	return c
}

// askTurn gathers the message from the arguments, standard input and the clipboard.
func (a *app) askTurn(ctx context.Context, args []string, flags askFlags) (t lendeye.Turn, err error) {
	t.To.Model = flags.model
	var names []string
	if len(args) > 0 && args[0] != "-" {
		t.Text = args[0]
	}
	if len(args) > 1 {
		names = args[1:]
	}
	if info, err := os.Stat(t.Text); err == nil && info.Mode().IsRegular() {
		fmt.Fprintf(a.stderr, "lendeye: %q is sent as the text; to attach that file, put a question before it\n", t.Text)
	}
	if t.Files, err = a.files(names, flags.pages); err != nil {
		return t, err
	}
	if !slices.Contains(names, "-") {
		piped, err := a.askPiped()
		switch {
		case err != nil:
			return t, fmt.Errorf("reading standard input: %w", err)
		case t.Text == "" && len(piped) <= attachment.MaxBytes && document.Identify(piped, "").Kind == attachment.Text && utf8.Valid(piped):
			t.Text = string(bytes.TrimSpace(bytes.TrimPrefix(piped, []byte("\ufeff"))))
		case len(piped) > 0:
			t.Files = append(t.Files, lendeye.File{Name: "stdin", Data: piped, Pages: flags.pages})
		}
	}
	if flags.clipboard {
		data, err := clipboard.Picture(ctx)
		if err != nil {
			return t, err
		}
		t.Files = append(t.Files, lendeye.File{Name: "clipboard", Data: data})
	}
	return t, nil
}

// askPiped returns what is piped in, however long that takes: it may be the
// output of a slow build.
func (a *app) askPiped() ([]byte, error) {
	if isTerminal(a.stdin) {
		return nil, nil
	}
	defer time.AfterFunc(askPatience, func() {
		fmt.Fprintln(a.stderr, "lendeye: waiting for standard input to end; if there is none, add </dev/null")
	}).Stop()
	data, err := io.ReadAll(io.LimitReader(a.stdin, attachment.MaxBytes+1))
	if errors.Is(err, syscall.EBADF) { // not open for reading, as under nohup
		return nil, nil
	}
	return data, err
}

func (a *app) askDryRun(ctx context.Context, c *lendeye.Conversation, t lendeye.Turn) error {
	done := a.progress("preparing the request")
	body, reply, err := c.DryRun(ctx, t)
	done()
	if err != nil {
		return err
	}
	a.askFates(reply)
	return a.printJSON(body)
}

func (a *app) ask(ctx context.Context, c *lendeye.Conversation, t lendeye.Turn, asJSON bool) error {
	done := a.progress("waiting for " + printable(t.To.Model))
	answer := askAnswer{out: a.stdout, terminal: isTerminal(a.stdout), begin: done}
	if !asJSON {
		t.OnText = answer.add
	}
	reply, err := c.Send(ctx, t)
	done()
	if errors.Is(err, lendeye.ErrInvalid) {
		return err
	}
	err = cmp.Or(ctx.Err(), err)
	var unwritten error
	if asJSON {
		unwritten = a.printJSON(rpc.ResultOf(reply, err))
	} else {
		unwritten = answer.end(reply.Text)
	}
	a.askFates(reply)
	if err != nil {
		return fmt.Errorf("%s: %w", t.To.Model, err)
	}
	a.askBill(reply)
	return unwritten
}

// An askAnswer writes an answer as it arrives. Unless a person is watching, one that
// opens with a <think> tag waits for its end, when the engine has taken the
// reasoning off.
type askAnswer struct {
	out      io.Writer
	terminal bool
	begin    func()

	opening string // what came before anything was written
	last    string // what was written last
	err     error
}

func (w *askAnswer) add(text string) {
	const tag = "<think"
	if w.last == "" && !w.terminal {
		if strings.HasPrefix(strings.ToLower(strings.TrimSpace(w.opening)), tag) {
			return
		}
		w.opening += text
		if start := strings.ToLower(strings.TrimSpace(w.opening)); strings.HasPrefix(start, tag) || strings.HasPrefix(tag, start) {
			return
		}
		text = w.opening
	}
	w.write(text)
}

func (w *askAnswer) write(text string) {
	w.begin()
	if w.terminal {
		text = printable(strings.ReplaceAll(text, "\r", ""))
	}
	if text != "" && w.err == nil {
		w.last = text
		_, w.err = io.WriteString(w.out, text)
	}
}

// end writes the whole answer if none of it has been, and ends the last line.
func (w *askAnswer) end(whole string) error {
	if w.last == "" {
		w.write(whole)
	}
	if w.last != "" && !strings.HasSuffix(w.last, "\n") {
		w.write("\n")
	}
	return w.err
}

func (a *app) askFates(reply lendeye.Reply) {
	for _, o := range reply.Attachments {
		line := fmt.Sprintf("%-9s  %s", o.Fate, cmp.Or(o.Path, o.ID))
		if o.Path != "" && o.ID != "" {
			line += " (" + o.ID + ")"
		}
		if o.By != "" {
			line += ", read by " + o.By
		}
		if o.Fresh && strings.Contains(o.By, "/") {
			line += ", cost " + dollars(o.Cost)
		}
		if o.Reason != "" {
			line += ": " + o.Reason
		}
		if o.OverLimit && o.Fate != lendeye.Noted {
			line += "; " + overLimit
		}
		fmt.Fprintln(a.stderr, printable(line))
	}
}

// askBill says who answered and what that took.
func (a *app) askBill(reply lendeye.Reply) {
	count := func(n int) string { return humanize.Comma(int64(n)) }
	r, used := reply.Report, reply.Usage.Input+reply.Usage.Output
	tokens, window := "unknown", "unknown"
	if used > 0 {
		tokens = count(reply.Usage.Input) + " in, " + count(reply.Usage.Output) + " out"
	}
	if reply.Window != nil && used > 0 {
		window = fmt.Sprintf("%.1f%% of %s", 100*float64(used)/float64(*reply.Window), count(*reply.Window))
	}
	if len(r.Repairs) > 0 {
		fmt.Fprintln(a.stderr, "repairs:", strings.Join(r.Repairs, ", "))
	}
	if reply.CutOff {
		fmt.Fprintln(a.stderr, "the answer is incomplete: the model stopped at its output limit or a content filter")
	} else if strings.TrimSpace(reply.Text) == "" {
		fmt.Fprintln(a.stderr, "the model's answer was empty")
	}
	fmt.Fprintln(a.stderr, printable(fmt.Sprintf("%s/%s; endpoint %s; tokens %s; cost %s; window %s",
		r.Provider, r.Model, r.Endpoint, tokens, dollars(reply.Cost), window)))
}
