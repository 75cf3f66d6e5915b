package cli_test

import (
	"testing"

	"github.com/lendeye/lendeye/internal/fake"
)

func TestRunsLastLineSaysThatTheDailyLimitWasReached(t *testing.T) {
	_, url, settings := runProvider(t)
	c := runStart(t, runHome(t, settings+"daily_limit = 0\n"), "--upstream", url)
	c.turn(t, fake.Image(fake.PNG(96, 64, 0xff0000)))
	c.end()
	wantIn(t, c.stderr.String(), "1 noted; no side calls; eyes.daily_limit was reached")
}
