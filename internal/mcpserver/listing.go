package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lendeye/lendeye"

	"github.com/lendeye/lendeye/internal/wording"
)

const instructions = "Use these tools for pictures, PDFs, Office files, mail, archives and audio. If you cannot see a picture, or a reading " +
	"with an id that starts att_ lacks a detail, call understand_media. Do not guess, and do not ask the user to describe it."

// A schema is the part of JSON Schema that every provider accepts. One refused
// schema fails a client's every request, so each value has one type and no
// union is declared. The arguments' decoder takes more than this promises.
type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitzero"`
	Properties  map[string]schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitzero"`
	Items       *schema           `json:"items,omitzero"`
}

const aboutPages = `Pages, slides or sheets of a document, or the numbers that an archive's listing gives, counted from 1, as in "3", "1-5" or "2,4,7-". ` +
	`For a video, times such as "1:05" or "0:10-0:30". Leave out for all that fit.`

func readFileTool() *mcp.Tool {
	return &mcp.Tool{
		Name: wording.ReadFileTool,
		Description: "Read a file in the workspace. A picture (PNG, JPEG, GIF, WebP, HEIC and others) comes back as an image, " +
			"upright and sized for a model. A PDF, Office file, mail, notebook, archive, HTML or text file comes back as text, audio as a " +
			"transcript, and video as frames. A long document is cut, and says which pages to ask for next. " +
			"If you cannot see images, or need small detail in a large one, use understand_media.",
		InputSchema: schema{Type: "object", Required: []string{"path"}, Properties: map[string]schema{
			"path":  {Type: "string", Description: "The file's path, absolute or relative to the workspace."},
			"pages": {Type: "string", Description: aboutPages},
		}},
		Annotations: &mcp.ToolAnnotations{Title: "Read a file", ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)},
	}
}

// aboutLooking describes understand_media for the readers at hand: eyes, local OCR, both or neither.
func aboutLooking(eyes, ocr bool) string {
	const documents = " A document, log, archive or audio comes back as its text, and a video as readings of its frames. With a question, a document gives the passages " +
		"that have its words, with their pages or lines."
	const measuring = " Give a region for every box, colour and text in it, measured to the pixel, or two sources, before and after, " +
		"for what moved or changed between them. A mockup may be at another scale."
	switch {
	case eyes:
		text := "Have a vision model look at a picture or screenshot for you, and answer in text. Use it when you cannot see " +
			"a picture, when a reading of one lacks a detail that you need, or to compare pictures. A region is cut from the " +
			"original at full resolution, to zoom in on small print."
		if ocr {
			text += measuring
		}
		return text + documents + " Answers are second-hand, and the same call gives the same answer: to learn more, change the question or the region."
	case ocr:
		return "Read a screenshot with local OCR, and measure it: text, boxes, colours, checkboxes, drawn marks and bars." + measuring +
			" No vision model is known to be at hand. Without one, a question about a picture adds nothing, and photos and icons cannot be described." +
			documents + " The same call gives the same answer."
	}
	return "Read a file, a URL or an attachment by its id." + documents + " Neither a vision model nor OCR is known to be at hand. " +
		"Without them, a picture gives only a note that says how the user can set one up."
}

// describeForCaller words each listing for the readers that its caller has at the time.
func describeForCaller(e *lendeye.Engine) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, req)
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				ocr := e.Admin().OCR()
				for i, tool := range list.Tools {
					if tool.Name == wording.UnderstandMediaTool {
						list.Tools[i] = understandMediaTool()
						list.Tools[i].Description = aboutLooking(e.Admin().NextReader(ctx) != ocr, ocr != "")
					}
				}
			}
			return result, err
		}
	}
}

// understandMediaTool lacks its description, which is added for each caller.
func understandMediaTool() *mcp.Tool {
	return &mcp.Tool{
		Name: wording.UnderstandMediaTool,
		InputSchema: schema{Type: "object", Required: []string{"source"}, Properties: map[string]schema{
			"source": {Type: "string", Description: "The id printed in a reading (it starts att_), a path in the workspace, " +
				"or an http(s) URL. To compare several, list them one to a line, the earlier first."},
			"question": {Type: "string", Description: "One specific question that stands on its own, as whoever looks sees nothing " +
				"of this conversation. A document is searched for its words. Leave out for a full reading with all the text."},
			"region": {Type: "array", Items: &schema{Type: "integer"}, Description: "[x, y, width, height] in the original picture's " +
				"pixels, from its top left corner. A reading's first line gives that size. Leave out for the whole picture."},
			"pages": {Type: "string", Description: aboutPages},
		}},
		Annotations: &mcp.ToolAnnotations{Title: "Look at a picture or document", ReadOnlyHint: true, IdempotentHint: true},
	}
}
