// Package mcpserver offers the engine to a model as two read-only MCP tools,
// read_file and understand_media, over stdio or streamable HTTP.
package mcpserver

import (
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lendeye/lendeye"
)

// Handler serves the tools over streamable HTTP. It keeps no sessions, so any
// replica can take any request, and the values of each request's context reach
// the engine. Its caller must check the token, Host and Origin.
func Handler(e *lendeye.Engine, version string) http.Handler {
	server := sync.OnceValue(func() *mcp.Server { return newServer(e, version) })
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server() }, &mcp.StreamableHTTPOptions{
		Stateless:                    true,
		JSONResponse:                 true,
		PropagateRequestCancellation: true,
		// The proxy checks Host itself, and with tokens admits a public name on loopback.
		DisableLocalhostProtection: true,
	})
}

func newServer(e *lendeye.Engine, version string) *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: "lendeye", Version: version}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	s.AddTool(readFileTool(), handle(e, readFile))
	s.AddTool(understandMediaTool(), handle(e, understandMedia))
	s.AddReceivingMiddleware(describeForCaller(e))
	return s
}
