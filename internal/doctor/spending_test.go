package doctor_test

import (
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/doctor"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/store"
)

func TestSpendingIsShownForEachTokenWithOrWithoutALimit(t *testing.T) {
	isolate(t)
	p, url := reader(t)
	settings := config.Config{
		AccessTokens: []string{badKey, goodKey}, Eyes: config.Eyes{Models: []string{"main/eye"}},
		Providers: providers{"main": {BaseURL: url, APIKey: goodKey}},
	}
	engine, err := lendeye.New(lendeye.Options{Config: config.Convert[lendeye.Config](settings)})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	asToken := lendeye.WithOwner(t.Context(), store.OwnerOfToken(goodKey))
	if _, err := engine.Admin().ReadWith(asToken, lendeye.Ref{Model: "main/eye"}, fake.PNG(96, 64, 1)); err != nil {
		t.Fatal(err)
	}
	found := examine(t, doctor.Setup{Settings: settings})
	found.want(t, doctor.Info, "spending: without a token: $0.00", "in 1 side call,", "estimated; no daily limit")
	found.want(t, doctor.Info, "spending: access_tokens[1]: $0.00")

	settings.Eyes.DailyLimit = new(0.0001)
	found = examine(t, doctor.Setup{Settings: settings})
	found.wantHealthy(t)
	found.want(t, doctor.Warning, "main/eye was not tested", "daily_limit")
	found.want(t, doctor.Warning, "access_tokens[1]", "the daily limit of $0.0001 is reached")
	if n := len(p.Calls(fake.Reading)); n != 2 {
		t.Errorf("%d readings", n)
	}
}
