package document_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/lendeye/lendeye/internal/attachment"
)

const (
	inChinese  = "各位同事：本周六晚上公司将进行网络设备升级，届时内部系统可能暂时无法访问，请大家提前保存工作。"
	inJapanese = "今週の土曜日の夜にネットワーク機器の更新を行います。作業中は社内のシステムを利用できませんので、ご注意ください。"
	inRussian  = "В субботу вечером будет обновлено сетевое оборудование, поэтому внутренние системы могут быть недоступны."
)

func saved(t testing.TB, e encoding.Encoding, text string) string {
	t.Helper()
	data, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestTextReadsTheSameHoweverItWasSavedAndAGuessIsCalledOne(t *testing.T) {
	late := strings.Repeat("the line is plain\n", 1000)
	for _, c := range []struct {
		encoding    encoding.Encoding
		text, guess string
	}{
		{unicode.UTF8, inChinese, ""},
		{unicode.UTF8BOM, inChinese, ""},
		{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), inChinese, ""},
		{unicode.UTF16(unicode.BigEndian, unicode.UseBOM), late + "café", ""},
		{utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), inRussian, ""},
		{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), inRussian, "UTF-16LE"},
		{unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), inChinese + "\n" + inChinese, "UTF-16BE"},
		{charmap.Windows1252, late + "café, “quoted”", "windows-1252"},
		{simplifiedchinese.GBK, late + inChinese, "GB18030"},
		{traditionalchinese.Big5, "各位同事：本週六晚上公司將進行網路設備升級，屆時內部系統可能暫時無法使用，請大家提前儲存工作。", "Big5"},
		{japanese.ShiftJIS, inJapanese, "Shift_JIS"},
		{japanese.ISO2022JP, late + inJapanese, ""},
		{unicode.UTF8, "ESC $ B (\x1b$B) selects " + inJapanese, ""},
		{korean.EUCKR, "이번 주 토요일 저녁에 네트워크 장비를 교체합니다. 작업 중에는 사내 시스템을 이용할 수 없습니다.", "EUC-KR"},
		{charmap.KOI8R, inRussian, "KOI8-R"},
		{charmap.Windows1251, strings.Repeat("ID-7,новая поставка,2024-01-02,31.5,waiting for the courier\n", 30), "windows-1251"},
		{charmap.KOI8R, late + "# " + inRussian + "\n" + late, "KOI8-R"},
		{korean.EUCKR, "파일이 없습니다", "EUC-KR"},
		{simplifiedchinese.GBK, "文件不存在", "GB18030"},
		{japanese.ShiftJIS, `<?xml version="1.0" encoding="Shift_JIS"?><a>東</a>`, ""},
		{charmap.CodePage866, "#!/usr/bin/python\n# -*- coding: cp866 -*-\n# да", ""},
		{unicode.UTF8, `<?xml version="1.0" encoding="utf-16"?><a>東</a>`, ""},
		{unicode.UTF8, `<?xml version="1.0" encoding="US-ASCII"?><a>東</a>`, ""},
		{unicode.UTF8, "print('<meta charset=gbk>東')", ""},
	} {
		d := convert(t, []byte(saved(t, c.encoding, strings.ReplaceAll(c.text, "\n", "\r\n"))), "")
		if got := written(blocksOf(d)); got != c.text {
			t.Errorf("%v: got %.80q", c.encoding, strings.TrimPrefix(got, late))
		}
		told := written(excerpt(t, d, "1", 100).Blocks)
		if strings.Contains(told, c.guess+" is a guess") != (c.guess != "") {
			t.Errorf("%v: told %.120q", c.encoding, told)
		}
	}
}

func TestTheEncodingThatATextCameWithWins(t *testing.T) {
	d, err := converter.Convert(t.Context(), []byte("\x93\x8c"), attachment.Type{Kind: attachment.Text, Charset: "Shift_JIS"})
	if err != nil || written(blocksOf(d)) != "東" || d.Caveat != "" {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestAStrayByteCostsOnlyItself(t *testing.T) {
	for _, start := range []string{"", strings.Repeat("a plain line\n", 1000)} {
		wantText(t, []byte(start+inChinese+"\xff café"), "", start+inChinese+"\uFFFD café")
	}
}
