package document

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Word, PowerPoint and Excel share one vocabulary for pictures, charts,
// diagrams, tables and the text in shapes.

// graphic writes whatever a drawing holds. textBox, which may be nil, writes the
// body of one of Word's text boxes.
func (p *part) graphic(n *node, textBox func(*node) string) string {
	var text prose
	alt, inline := "", true
	for _, c := range n.all("docPr", "cNvPr", "blipFill", "blip", "imagedata", "txbxContent", "txBody", "tbl", "chart", "relIds", "OLEObject", "oleObj", "videoFile", "audioFile") {
		item := ""
		switch c.name {
		case "docPr", "cNvPr":
			alt = cmp.Or(c.attr("descr"), c.attr("title"), alt)
			if isTrue(c.attr("hidden")) {
				text.add("[The next shape is hidden.]")
			}
			continue
		case "blipFill", "blip", "imagedata":
			text.add(p.drawnPicture(c, alt))
			alt = ""
			continue
		case "txbxContent":
			if textBox != nil {
				item = textBox(c)
			}
		case "txBody":
			item = p.shapeText(c, false)
		case "tbl":
			item = p.drawnTable(c)
		case "chart":
			item = p.counted(chart(p.related(c.ref("id")).tree()))
		case "relIds":
			item = p.diagram(p.related(c.ref("dm")).tree())
		case "OLEObject", "oleObj":
			item = p.object(c.ref("id"), cmp.Or(c.attr("ProgID"), c.attr("progId")))
		case "videoFile", "audioFile":
			item = "[Not shown: " + strings.TrimSuffix(c.name, "File") + " that plays here.]"
		}
		text.add(item)
		inline = false
	}
	if inline {
		return text.String()
	}
	return enclose("\n\n", text.String(), "\n\n")
}

func (p *part) drawnPicture(n *node, alt string) string {
	cut := shapeCrop(n)
	if n.name == "blipFill" {
		n, cut = n.child("blip"), drawingCrop(n.child("srcRect"))
	}
	alt = cmp.Or(alt, n.attr("title"))
	if r := p.byID[cmp.Or(n.ref("embed"), n.ref("id"))]; !r.isURL && p.files[r.target] != nil {
		return p.picture(cut.ref(r.target), alt)
	}
	return "[" + labelled("picture not stored in the file", alt) + "]"
}

// shapeText writes the paragraphs of a shape or cell. They are list items if
// they say so, or by default in a slide's body.
func (p *part) shapeText(body *node, bulleted bool) string {
	var lines []string
	var counts [listLevels]int
	for _, paragraph := range body.all("p") {
		text := strings.TrimSpace(p.shapeRuns(paragraph))
		if text == "" {
			continue
		}
		style := paragraph.child("pPr")
		level := max(0, min(number(style.attr("lvl")), listLevels-1))
		marker, count := "", 0
		switch auto := style.child("buAutoNum"); {
		case auto != nil:
			count = counts[level] + 1
			marker = slideNumeral(count-1+max(number(auto.attr("startAt")), 1), auto.attr("type")) + ". "
		case style.child("buChar") != nil, bulleted && style.child("buNone") == nil:
			marker = "- "
		}
		clear(counts[level:])
		counts[level] = count
		lines = append(lines, strings.Repeat("   ", level)+marker+text)
	}
	return strings.Join(lines, "\n")
}

func slideNumeral(n int, scheme string) string {
	for prefix, style := range map[string]string{"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"} {
		if strings.HasPrefix(scheme, prefix) {
			return numeral(n, style)
		}
	}
	return strconv.Itoa(n)
}

func (p *part) shapeRuns(paragraph *node) string {
	var out markedText
	for _, run := range paragraph.all("r", "fld", "br", "oMath") {
		switch run.name {
		case "br":
			out.add("\n", runState{})
		case "oMath":
			out.add(enclose("$", equation(run), "$"), runState{})
		default:
			text := run.plain()
			if rise := number(run.child("rPr").attr("baseline")); rise > 0 {
				text = shifted(text, "superscript")
			} else if rise < 0 {
				text = shifted(text, "subscript")
			}
			struck := cmp.Or(run.child("rPr").attr("strike"), "noStrike") != "noStrike"
			out.add(link(text, p.url(run.child("rPr", "hlinkClick").ref("id"))), runState{struck: struck})
		}
	}
	return p.counted(out.String())
}

func (p *part) drawnTable(n *node) string {
	var rows [][]string
	var above []string
	for _, tr := range n.all("tr") {
		var row []string
		for i, tc := range tr.all("tc") {
			switch {
			case isTrue(tc.attr("hMerge")) && i > 0:
				row = append(row, merged(row[i-1]))
			case isTrue(tc.attr("vMerge")) && i < len(above):
				row = append(row, merged(above[i]))
			default:
				row = append(row, p.shapeText(tc, false))
			}
		}
		rows, above = append(rows, row), row
	}
	return p.counted(table(rows))
}

// diagram writes the text of a SmartArt graphic as a list.
func (p *part) diagram(data *node) string {
	lines := []string{"[Diagram]"}
	for _, point := range data.all("pt") {
		if text := oneLine(p.shapeText(point, false)); text != "" {
			lines = append(lines, "- "+text)
		}
	}
	return strings.Join(lines, "\n")
}

// chart writes a chart's title and the values that it plots, a row for each series' point.
func chart(root *node) string {
	c := root.child("chart")
	if c.child("plotArea") == nil || root.child("chartData") != nil {
		return "[" + labelled("Not shown: the values of a chart", chartText(c.child("title"))) + "]"
	}
	name, axes := "Chart", ""
	for _, n := range c.child("plotArea").elements() {
		if kind, ok := strings.CutSuffix(n.name, "Chart"); ok && name == "Chart" {
			name += " (" + kind + ")"
		}
		axes += enclose(", axis: ", chartText(n.child("title")), "")
	}
	var text strings.Builder
	text.WriteString("[" + labelled(name, chartText(c.child("title"))) + axes + "]\n\n")

	var rows [][]string
	var categories map[int]string
	for i, series := range c.all("ser") {
		own, values := points(cmp.Or(series.child("cat"), series.child("xVal"))), points(cmp.Or(series.child("val"), series.child("yVal")))
		places := slices.Sorted(maps.Keys(values))
		if len(places) == 0 {
			text.WriteString(enclose("[Its values are in ", series.child("val").first("f").content(), "]\n\n"))
			continue
		}
		// Series that share their categories share a table.
		if len(rows) != len(places)+1 || !maps.Equal(own, categories) {
			text.WriteString(enclose("", table(rows), "\n"))
			rows, categories = [][]string{{""}}, own
			for _, at := range places {
				rows = append(rows, []string{cmp.Or(own[at], strconv.Itoa(at+1))})
			}
		}
		rows[0] = append(rows[0], cmp.Or(chartText(series.child("tx")), "Series "+strconv.Itoa(i+1)))
		for row, at := range places {
			rows[row+1] = append(rows[row+1], values[at])
		}
	}
	return text.String() + table(rows)
}

func chartText(n *node) string { return cmp.Or(n.plain(), n.first("v").content()) }

// points returns the values that a chart remembers, by their place in the series.
func points(n *node) map[int]string {
	values := map[int]string{}
	code := n.first("formatCode").content()
	for _, point := range n.all("pt") {
		at, value := number(point.attr("idx")), point.child("v").content()
		if f, err := strconv.ParseFloat(value, 64); err == nil {
			value = chartNumber(f, code)
		}
		values[at] = value + enclose(" / ", head(values[at], 50*token), "") // categories can have levels
	}
	return values
}
