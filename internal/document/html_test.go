package document_test

import (
	"bytes"
	"encoding/base64"
	"testing"
)

var htmlCases = []struct{ name, page, want string }{
	{"text", `<title>Notes</title><style>p{}</style><h1>Sums</h1><p>a_b &lt; 10<sup>2</sup><!-- no --> <script>no()</script>in <a href="/x">all</a>`,
		"[Title: Notes]\n\n# Sums\n\na_b < 10<sup>2</sup> in [all](/x)"},
	{"a declared charset", "<meta charset=gbk><p>\xd6\xd0\xce\xc4", "中文"},
	{"a table", "<table><caption>Stock</caption><tr><th colspan=2>Item<tr><td rowspan=2>Bolt<td><ul><li>a<li>b</ul><tr><td>c</table>",
		"Stock\n\n| Item | Item |\n| --- | --- |\n| Bolt | - a<br>- b |\n| Bolt | c |"},
	{"a table for layout", "<table><tr><td>Menu<td><table><tr><td>a<td>b</table></table>", "Menu\n\n| a | b |\n| --- | --- |"},
	{"a form", `<input type=checkbox checked> Agree <input value="Leeds"><input type=password value=secret>`, "[x] Agree Leeds"},
	{"pictures", `<p><img src="https://example.com/a.png" alt="Far"><p><img src="data:image/svg+xml,<svg/>" alt="Icon"><p>See <img src="data:image/png;base64,AAAA" alt="Near">.`,
		"![Far](https://example.com/a.png)\n\n[picture not shown: Icon]\n\nSee [picture 1].\n<picture 1: Near>"},
	{"what is struck, unused or embedded", `<p>Now <span style="text-decoration: line-through">7</span> 6<template>Row</template><p><iframe src="/map"></iframe><video title="Demo">No player</video>`,
		"Now ~~7~~ 6\n\n[hidden: Row]\n\n[Not shown: iframe /map] [Not shown: video Demo] No player"},
	{"details", "<details><summary>More</summary>Body</details>", "More\n\nBody"},
	{"a fraction", "<math><mfrac><mi>a</mi> <mi>b</mi></mfrac></math>", "a/b"},
	{"mathematics", "<math><semantics><mrow><mn>2</mn><mfrac><msup><mi>x</mi><mn>10</mn></msup><msqrt><mi>y</mi></msqrt></mfrac></mrow><annotation>TeX</annotation></semantics></math>", "2((x^(10))/(√y))"},
	{"code", "<pre>if a &lt; b {\n\n\n\treturn\n}</pre>", "```\nif a < b {\n\n\n\treturn\n}\n```"},
}

func TestPagesBecomeMarkdown(t *testing.T) {
	for _, c := range htmlCases {
		t.Run(c.name, func(t *testing.T) { wantText(t, []byte(c.page), "page.html", c.want) })
	}
}

func TestADataURLBecomesAFigure(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString(redPNG(t))
	page := `<img src="a.png"><img src="data:image/png;base64,` + encoded[:20] + "\n" + encoded[20:] + `">`
	if got := firstFigure(t, []byte(page), "page.html"); !bytes.Equal(got, redPNG(t)) {
		t.Errorf("got %q", got)
	}
}
