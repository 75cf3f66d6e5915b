package launch

import (
	"cmp"

	"github.com/lendeye/lendeye/internal/wire"
)

const openAIBaseURL = "OPENAI_BASE_URL"

// other routes any command that uses OpenAI's or Anthropic's SDK. Nothing says
// which, so --upstream serves both, at the address that it has for each.
func other(p *planner) {
	p.unset = p.getenv(openAIBaseURL) == "" && p.getenv(anthropicBaseURL) == ""
	p.standInKey("OPENAI_API_KEY")
	p.standInKey("ANTHROPIC_API_KEY", p.getenv(anthropicToken))
	for _, sdk := range []struct {
		variable, vendor string
		wire             wire.Name
	}{
		{openAIBaseURL, "https://api.openai.com/v1", wire.Chat},
		{anthropicBaseURL, "https://api.anthropic.com", wire.Messages},
	} {
		upstream := sdkBase(p.Upstream, sdk.wire)
		if right, _ := addressFor(p.Upstream, sdk.wire); right != "" {
			upstream = right
		}
		p.setenv(sdk.variable, p.route(cmp.Or(upstream, p.getenv(sdk.variable), sdk.vendor), sdk.wire))
	}
}
