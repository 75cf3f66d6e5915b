package mcpserver

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/wording"
	"github.com/lendeye/lendeye/internal/workspace"
)

// reportKey holds the fates in a result's _meta. They are not structured
// content, which some clients show the model in place of the text and picture.
const reportKey = "lendeye/attachments"

type tool func(context.Context, *lendeye.Engine, arguments) (*mcp.CallToolResult, error)

// handle returns a tool's errors as results, which the model sees and can act on.
func handle(e *lendeye.Engine, t tool) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (result *mcp.CallToolResult, _ error) {
		a, err := parseArguments(req.Params.Arguments)
		if err == nil {
			result, err = t(ctx, e, a)
		}
		if err != nil {
			result = new(mcp.CallToolResult)
			result.SetError(err)
		}
		return result, nil
	}
}

func offered() lendeye.Tools {
	return lendeye.Tools{UnderstandMedia: wording.UnderstandMediaTool, ReadFile: wording.ReadFileTool}
}

func readFile(ctx context.Context, e *lendeye.Engine, a arguments) (*mcp.CallToolResult, error) {
	if a.Path == "" {
		return nil, errors.New(`path is missing: call it as in {"path": "docs/report.pdf"}`)
	}
	if attachment.IsURL(a.Path) || attachment.IsID(a.Path) {
		const reason = "it is not a path, and " + wording.ReadFileTool + " reads only paths; " + wording.UnderstandMediaTool + " takes URLs and ids"
		path := workspace.Display(config.RedactURL(a.Path))
		return told(lendeye.Outcome{Path: path, Fate: lendeye.Noted, Reason: reason, Told: wording.File{Path: path}.Note(reason)}), nil
	}
	m, err := e.Attach(ctx, lendeye.Draft{Files: []lendeye.File{{Path: a.Path, Pages: a.pages()}}, Tools: offered()})
	if err != nil {
		return nil, err
	}
	var content []mcp.Content
	for _, p := range m.Parts {
		data, err := base64.StdEncoding.AppendDecode(nil, p.Base64)
		switch {
		case err != nil:
			return nil, err
		case data == nil:
			content = append(content, &mcp.TextContent{Text: p.Text})
		default:
			content = append(content, &mcp.ImageContent{MIMEType: p.MediaType, Data: data})
		}
	}
	// A client may drop the picture for a blind model, so the text must stand alone.
	if o := m.Attachments[0]; o.Fate == lendeye.Inlined && o.Width > 0 {
		content = append(content, &mcp.TextContent{
			Text: wording.CannotSeeIt(o.ID),
		})
	}
	return reported(content, m.Attachments), nil
}

func understandMedia(ctx context.Context, e *lendeye.Engine, a arguments) (*mcp.CallToolResult, error) {
	region, err := a.region()
	if err != nil {
		return nil, err
	}
	q := lendeye.Question{Text: a.Question, Region: region, Tools: offered()}
	for _, source := range a.Source.split("\r\n") {
		q.Files = append(q.Files, lendeye.File{Path: strings.TrimSpace(source), Pages: a.pages()})
	}
	if len(q.Files) == 0 {
		return nil, errors.New(`source is missing: give an id, a path or a URL, as in {"source": "screenshot.png"}`)
	}
	outcomes, err := e.Look(ctx, q)
	if err != nil {
		return nil, err
	}
	return told(outcomes...), nil
}

// told returns a result of what each outcome tells the model.
func told(outcomes ...lendeye.Outcome) *mcp.CallToolResult {
	var content []mcp.Content
	for _, o := range outcomes {
		content = append(content, &mcp.TextContent{Text: o.Told})
	}
	return reported(content, outcomes)
}

// reported adds the fates to some content. Nothing but notes counts as an error.
func reported(content []mcp.Content, outcomes []lendeye.Outcome) *mcp.CallToolResult {
	for i := range outcomes {
		outcomes[i].Told = "" // the content has it
	}
	if slices.ContainsFunc(outcomes, func(o lendeye.Outcome) bool { return o.OverLimit && o.Fate != lendeye.Noted }) {
		content = append(content, &mcp.TextContent{Text: wording.OverLimit})
	}
	return &mcp.CallToolResult{
		Content: content,
		Meta:    mcp.Meta{reportKey: outcomes},
		IsError: !slices.ContainsFunc(outcomes, func(o lendeye.Outcome) bool { return o.Fate != lendeye.Noted }),
	}
}
