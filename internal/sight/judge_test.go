package sight

import (
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

func TestAnswersMirrorOnlyIfFourThingsChangePlaces(t *testing.T) {
	for _, test := range []struct {
		a, b string
		want bool
	}{
		{"红蓝黑绿", "绿黑蓝红", true},
		{"左上：红色，右上：蓝色，左下：黑色，右下：绿色", "左上：绿色，右上：黑色，左下：蓝色，右下：红色", true},
		{"赤、黄色、黒、青", "青、黒、黄色、赤", true},
		{"Rot, Blau, Schwarz und Grün.", "Grün, Schwarz, Blau und Rot.", true},
		{"красный синий чёрный белый", "белый чёрный синий красный", true},
		{"أحمر أزرق أسود وأبيض", "أبيض أسود أزرق وأحمر", true},
		{"红蓝黑绿", "红蓝黑绿", false},
		{"红蓝黑绿", "绿蓝黑红", false},
		{"I see no picture.", "No picture was attached, so I cannot see it.", false},
		{"抱歉，我无法查看图片，请上传。", "请上传图片。抱歉，我无法查看。", false},
		{"", "", false},
	} {
		if got := mirrors(test.a, test.b); got != test.want {
			t.Errorf("%q and %q: %v", test.a, test.b, got)
		}
	}
}

func says(text string, tokens int) reply {
	return reply{Answer: wire.Answer{Text: text, Usage: wire.Usage{Input: tokens}}}
}

func TestWhatASpotCheckSaysOfATargetThatSaw(t *testing.T) {
	const right, back, lost, odd = "red blue black green", "green black blue red", "I see no picture.", "Four squares."
	all := palette()
	for name, test := range map[string]struct {
		answers      []reply
		contradicted bool
	}{
		"all right":                      {[]reply{says(right, 150), says(back, 150), says(right, 150), says(back, 150)}, false},
		"one picture dropped":            {[]reply{says(right, 150), says(lost, 50), says(right, 150), says(back, 150)}, true},
		"all dropped":                    {[]reply{says(lost, 50), says(lost, 50), says(lost, 50), says(lost, 50)}, true},
		"two lost, and no counts":        {[]reply{says(right, 0), says(lost, 0), says(lost, 0), says(back, 0)}, true},
		"one odd, and only text counted": {[]reply{says(right, 50), says(odd, 50), says(right, 50), says(back, 50)}, false},
		"Chinese, one dropped":           {[]reply{says("红蓝黑绿", 150), says("绿黑蓝红", 150), says("抱歉，我无法查看图片。", 50), says("绿黑蓝红", 150)}, true},
		"Chinese, and only text counted": {[]reply{says("红蓝黑绿", 50), says("图中依次为绿色、黑色、蓝色和红色", 50), says("左上红，其后是蓝、黑与绿", 50), says("答：绿黑蓝红四种颜色块", 50)}, false},
		"Chinese, worded freely":         {[]reply{says("红蓝黑绿", 150), says("图中依次为绿色、黑色、蓝色和红色", 150), says("左上红，其后是蓝、黑与绿", 150), says("答：绿黑蓝红四种颜色块", 150)}, false},
	} {
		var rounds []round
		colours := []colour{all[0], all[2], all[4], all[1]}
		for _, answer := range test.answers {
			rounds, colours = append(rounds, round{colours, answer, says(lost, 50)}), reversed(colours)
		}
		if got, _ := contradict(Proof{Verdict: Sees, Translated: strings.HasPrefix(name, "Chinese")}, rounds); got != test.contradicted {
			t.Errorf("%s: contradicted is %v", name, got)
		}
	}
}

func TestWhatTheCanarysRoundsProve(t *testing.T) {
	fails := func(status int, class refusal.Class) reply {
		return reply{err: &upstream.Failure{Refusal: refusal.Refusal{Status: status, Class: class}}}
	}
	all := palette()
	shown := []colour{all[0], all[2], all[4], all[1]}
	right, rightReversed, lost := says("red blue black green", 150), says("green black blue red", 150), says("I see no picture.", 50)
	for name, test := range map[string]struct {
		answers []reply
		verdict Verdict
		dropped bool
	}{
		"a right answer":                  {[]reply{right}, Sees, false},
		"two refusals":                    {[]reply{fails(400, refusal.Unknown), fails(400, refusal.Unknown)}, Blind, false},
		"two 500s that speak of pictures": {[]reply{fails(500, refusal.ModelBlind), fails(500, refusal.ModelBlind)}, Blind, false},
		"a 500 that does not":             {[]reply{fails(500, refusal.Unknown)}, Unknown, false},
		"a refusal and then an outage":    {[]reply{fails(400, refusal.ModelBlind), fails(502, refusal.Unknown)}, Unknown, false},
		"two answers without the picture": {[]reply{lost, lost}, Blind, true},
		"one without and one with":        {[]reply{lost, rightReversed}, Unreliable, true},
		"wrong, but charged for":          {[]reply{says("red red red red", 150)}, Unknown, false},
		"right in Chinese, uncharged":     {[]reply{says("红蓝黑绿", 50), says("绿黑蓝红", 50), says("红蓝黑绿", 50)}, Sees, false},
		"one lucky reversal":              {[]reply{says("红蓝黑绿", 50), says("绿黑蓝红", 50), says("红绿蓝黄", 50)}, Unknown, false},
		"the same guess twice":            {[]reply{says("红绿蓝黄", 50), says("红绿蓝黄", 50)}, Blind, true},
	} {
		var rounds []round
		colours := shown
		for i, answer := range test.answers {
			rounds, colours = append(rounds, round{colours, answer, lost}), reversed(colours)
			f, settled := judge(rounds)
			if last := i == len(test.answers)-1; settled != last || last && (f.verdict != test.verdict || f.dropped != test.dropped) {
				t.Errorf("%s: round %d gave %+v, settled: %v", name, i+1, f, settled)
			}
		}
	}
}

func FuzzNoAnswerMirrorsItself(f *testing.F) {
	f.Add("红蓝黑绿", "绿黑蓝红")
	f.Fuzz(func(t *testing.T, a, b string) {
		if mirrors(a, a) {
			t.Errorf("%q mirrors itself", a)
		}
		mirrors(a, b)
	})
}
