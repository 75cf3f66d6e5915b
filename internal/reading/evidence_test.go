package reading

import (
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

func TestWhatOCRsWordsSayOfAnAnswer(t *testing.T) {
	long := func(text string) string { return text + strings.Repeat(" … ", 100) }
	for name, test := range map[string]struct {
		answer, certain string
		want            standing
	}{
		"a short reading":                  {"Invoice 20417, payable.", "Invoice 20417 payable", confirmed},
		"a refusal":                        {"I cannot help with that.", "Invoice 20417 payable", contradicted},
		"one in Russian":                   {"Извините, я не могу помочь с этим изображением.", "Open Save menu Help 20417", contradicted},
		"one in Chinese":                   {"抱歉，我无法查看图片。", "Invoice 20417 payable", contradicted},
		"a long one":                       {long("I cannot help with that."), "Invoice 20417 payable", contradicted},
		"a long one, and few words":        {long("I cannot help with that."), "Disk full", unconfirmed},
		"an error with the dialog's words": {"[Error] upstream request timed out", "Error The request failed", unconfirmed},
		"a short answer, and no words":     {"A red apple.", "", unconfirmed},
		"a long answer, and no words":      {long("A red apple."), "", confirmed},
		"Vietnamese":                       {"Không thể kết nối, vui lòng kiểm tra mạng", "Khong thé két ndi, vui long kiém tra mang", confirmed},
		"the same, decomposed":             {"Kho\u0302ng the\u0302\u0309 kie\u0302\u0309m tra ma\u0323ng", "Khong kiém mang", confirmed},
		"Polish":                           {"Błąd połączenia", "Btad potaczenia", confirmed},
		"Cyrillic capitals":                {"РЕСТОРАН МОСКВА", "PECTOPAH MOCKBA", confirmed},
		"Greek capitals":                   {"ΕΞΟΔΟΣ ΜΕΤΡΟ", "EZOAOZ METPO", confirmed},
	} {
		if got := weigh(test.answer, strings.Fields(test.certain)); got != test.want {
			t.Errorf("%s: standing %d, want %d", name, got, test.want)
		}
	}
}

func FuzzATextHoldsItsOwnTerms(f *testing.F) {
	f.Add("Błąd połączenia 404")
	f.Fuzz(func(t *testing.T, text string) {
		if wanted := terms([]string{text}); norm.NFC.IsNormalString(text) && countIn(text, wanted) != min(len(wanted), mostTerms) {
			t.Errorf("%q lacks some of %q", text, wanted)
		}
	})
}
