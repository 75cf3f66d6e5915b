package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/store"
)

// checkSpending says what side calls have cost today: for calls without an access token, and
// for each token that has made any.
func (e *exam) checkSpending(ctx context.Context) {
	owners, _ := e.admin.Owners(ctx) // checkStore has reported a store that is away
	for _, owner := range slices.Compact(append([]string{""}, owners...)) {
		spent := e.admin.Spent(lendeye.WithOwner(ctx, owner))
		text := spent.String()
		switch {
		case owner != "" && spent.Calls == 0:
			continue
		case owner != "":
			text = e.ownerName(owner) + ": " + text
		case len(e.Settings.AccessTokens) > 0:
			text = "without a token: " + text
		}
		switch {
		case spent.Reached && *spent.Limit == 0:
			e.add(Info, "spending", text+", so only free eyes read", "")
		case spent.Reached:
			e.add(Warning, "spending", text, "reading is local until 00:00 UTC, unless you raise eyes.daily_limit")
		case spent.Estimated > 0 && spent.Limit != nil:
			e.add(Info, "spending", text, "estimates are high: give each eye whose price is unknown a `price` in the settings")
		default:
			e.add(Info, "spending", text, "")
		}
	}
}

// ownerName names an owner by its token's place in the settings.
func (e *exam) ownerName(owner string) string {
	for i, token := range e.Settings.AccessTokens {
		if store.OwnerOfToken(token) == owner {
			return fmt.Sprintf("access_tokens[%d]", i)
		}
	}
	return "owner " + owner
}
