package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/rpc"
)

func (a *app) rpcCommand() *cobra.Command {
	var model string
	c := a.stdioCommand(&cobra.Command{
		Use:   "rpc",
		Short: "Hold conversations for a front end (JSON-RPC on stdio)",
		Long: `Serve JSON-RPC 2.0 on standard input and output, one message a line.

  turn.send        {session_key, content, media?, model?}   streams turn.delta
  turn.cancel      {session_key}
  image.attach     {session_key, path}
  clipboard.paste  {session_key}
  provider.list

Only files in the workspace are read, and of hidden ones only pictures, audio and
video. When the input ends, the turns that were received are still answered.`,
		Example: `  echo '{"jsonrpc":"2.0","id":1,"method":"turn.send","params":{"session_key":"a","content":"What failed?","media":["build.png"]}}' |
    lendeye rpc -m deepseek/deepseek-chat`,
	}, func(ctx context.Context, e *lendeye.Engine) error {
		if model != "" {
			if _, err := e.Target(lendeye.Ref{Model: model}); err != nil {
				return err
			}
		}
		return rpc.Serve(ctx, e, model, a.stdin, a.stdout)
	})
	c.Flags().StringVarP(&model, "model", "m", "", "use `PROVIDER/MODEL` until a session names another")
	return c
}
