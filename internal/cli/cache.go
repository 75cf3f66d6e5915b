package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/attachment"
)

// cacheShown is how many attachments the summary lists.
const cacheShown = 20

// A cacheEntry is a stored attachment. Its Owner stands for an access token, if any.
type cacheEntry struct {
	lendeye.Stored
	Owner string `json:"owner,omitzero"`
}

func (a *app) cacheCommand() *cobra.Command {
	var asJSON bool
	c := &cobra.Command{
		Use:   "cache",
		Short: "Show or forget stored readings and originals",
		Long: `Sum up the store, and list the attachments that were used last.

These commands cover every access token's attachments. One that is forgotten is
read afresh when it next comes up, which costs that conversation its prompt cache.`,
		Example: `  lendeye cache
  lendeye cache show att_3f9a1c2b7d4e
  lendeye cache forget screenshot.png`,
		Args: cobra.NoArgs,
		RunE: a.withEngine(func(ctx context.Context, engine *lendeye.Engine, _ []string) error {
			return a.cacheList(ctx, engine, cacheShown, asJSON)
		}),
	}
	c.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON, with no list cut short")
	forget := a.withEngine(func(ctx context.Context, engine *lendeye.Engine, args []string) error {
		return a.cacheForget(ctx, engine, strings.Join(args, ""), asJSON)
	})
	c.AddCommand(&cobra.Command{
		Use:   "show [ID|FILE]",
		Short: "Print one attachment's reading, or list all attachments",
		Args:  argCount(0, 1),
		RunE: a.withEngine(func(ctx context.Context, engine *lendeye.Engine, args []string) error {
			if len(args) == 0 {
				return a.cacheList(ctx, engine, 0, asJSON)
			}
			return a.cacheShow(ctx, engine, args[0], asJSON)
		}),
	}, &cobra.Command{
		Use:   "forget ID|FILE",
		Short: "Delete one attachment's readings and original",
		Args:  argCount(1, 1),
		RunE:  forget,
	}, &cobra.Command{
		Use:   "clear",
		Short: "Delete all readings and originals, and keep the verdicts",
		Args:  argCount(0, 0),
		RunE:  forget,
	})
	return c
}

// storeWorks keeps a broken store from passing for an empty one.
func storeWorks(ctx context.Context, engine *lendeye.Engine) error {
	if status := engine.Admin().Store(ctx); status.Err != nil {
		return fmt.Errorf("the store at %s is not working: %w; `lendeye doctor` gives the fix", status.Location, status.Err)
	}
	return nil
}

// cacheEntries returns every owner's attachments that an id, a file or "" for all
// names, last used first.
func cacheEntries(ctx context.Context, engine *lendeye.Engine, name string) ([]cacheEntry, error) {
	id, err := cacheID(name)
	if err = cmp.Or(err, storeWorks(ctx, engine)); err != nil {
		return nil, err
	}
	owners, err := engine.Admin().Owners(ctx)
	if err != nil {
		return nil, err
	}
	entries := []cacheEntry{}
	for _, owner := range owners {
		stored, err := engine.Admin().Stored(lendeye.WithOwner(ctx, owner), id)
		if err != nil && !errors.Is(err, lendeye.ErrUnknownID) {
			return nil, err
		}
		for _, s := range stored {
			entries = append(entries, cacheEntry{s, owner})
		}
	}
	if len(entries) == 0 && name != "" {
		return nil, fmt.Errorf("nothing is stored of %s; `lendeye cache show` lists what is", name)
	}
	slices.SortStableFunc(entries, func(a, b cacheEntry) int { return b.Used.Compare(a.Used) })
	return entries, nil
}

// cacheID returns the id of a file, or the name itself if it is an id or empty.
func cacheID(name string) (string, error) {
	if name == "" || attachment.IsID(name) {
		return name, nil
	}
	f, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%q is neither a file nor an id such as att_3f9a1c2b7d4e", name)
	} else if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, attachment.MaxBytes+1))
	return attachment.Identity{Digest: attachment.Digest(data)}.ID(), err
}

// cacheList prints a summary and the most attachments asked for, with 0 for all.
func (a *app) cacheList(ctx context.Context, engine *lendeye.Engine, most int, asJSON bool) error {
	entries, err := cacheEntries(ctx, engine, "")
	if err != nil {
		return err
	}
	status, size := engine.Admin().Store(ctx), 0
	for _, e := range entries {
		size += e.StoredBytes
	}
	err = a.printResult(asJSON, struct {
		Backend     string       `json:"backend"`
		Location    string       `json:"location"`
		StoredBytes int          `json:"stored_bytes"`
		Attachments []cacheEntry `json:"attachments"`
	}{status.Backend, status.Location, size, entries},
		"%s, %s, in %s at %s", counted(len(entries), "attachment"), humanize.Bytes(uint64(size)), status.Backend, status.Location)
	if err != nil || asJSON || len(entries) == 0 {
		return err
	}
	shown := entries[:min(len(entries), cmp.Or(most, len(entries)))]
	rows := [][]string{{"ID", "TYPE", "STORED", "USED", "READ BY", "OWNER", "READING"}}
	for _, e := range shown {
		start := []rune(singleLine(e.Told))
		if len(start) > 40 {
			start = append(start[:39], '…')
		}
		rows = append(rows, []string{
			e.ID, cmp.Or(e.MediaType, "unknown"), humanize.Bytes(uint64(e.StoredBytes)), humanize.Time(e.Used),
			cmp.Or(e.By, "nobody"), cmp.Or(e.Owner, "none"), string(start),
		})
	}
	if !slices.ContainsFunc(shown, func(e cacheEntry) bool { return e.Owner != "" }) {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], 5, 6)
		}
	}
	fmt.Fprintln(a.stdout)
	a.printTable(rows)
	if more := len(entries) - len(shown); more > 0 {
		fmt.Fprintf(a.stdout, "\n`lendeye cache show` also lists the other %d.\n", more)
	}
	return nil
}

func (a *app) cacheShow(ctx context.Context, engine *lendeye.Engine, name string, asJSON bool) error {
	entries, err := cacheEntries(ctx, engine, name)
	if err != nil {
		return err
	}
	if asJSON {
		return a.printJSON(entries)
	}
	for i, e := range entries {
		kind, by, original := cmp.Or(e.MediaType, "unknown"), cmp.Or(e.By, "nobody"), "not kept"
		if e.Width > 0 {
			kind += fmt.Sprintf(", %dx%d", e.Width, e.Height)
		}
		if e.Seconds > 0 {
			by += fmt.Sprintf(", in %.1f s", e.Seconds)
		}
		if e.Cost != nil {
			by += ", for " + dollars(e.Cost)
		}
		if e.Original {
			original = "kept"
		}
		if i > 0 {
			fmt.Fprintln(a.stdout)
		}
		a.printTable(slices.DeleteFunc([][]string{
			{"id", e.ID}, {"owner", e.Owner}, {"type", kind}, {"original", original}, {"used", humanize.Time(e.Used)}, {"read by", by},
		}, func(row []string) bool { return row[1] == "" }))
		if text := cmp.Or(e.Told, e.Reason); text != "" {
			fmt.Fprintf(a.stdout, "\n%s\n", printable(text))
		}
	}
	return nil
}

// cacheForget deletes the attachment that an id or a file names, or with "" all.
func (a *app) cacheForget(ctx context.Context, engine *lendeye.Engine, name string, asJSON bool) error {
	entries, err := cacheEntries(ctx, engine, name)
	if err != nil {
		return err
	}
	owners, err := engine.Admin().Owners(ctx)
	if err != nil {
		return err
	}
	var id string
	if name != "" {
		id = entries[0].ID
	}
	var result struct {
		Forgotten int `json:"forgotten"`
	}
	for _, owner := range owners {
		n, err := engine.Admin().Forget(lendeye.WithOwner(ctx, owner), id)
		if err != nil && !errors.Is(err, lendeye.ErrUnknownID) {
			return err
		}
		result.Forgotten += n
	}
	return a.printResult(asJSON, result, "Forgot %s.", counted(result.Forgotten, "attachment"))
}
