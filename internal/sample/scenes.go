package sample

import (
	"fmt"
	"go/scanner"
	"go/token"
	"image/color"
	"strconv"
	"strings"
)

const (
	services = "billing checkout gateway inventory ledger search shipping accounts catalog reports"
	nouns    = "Order Invoice Payment Parcel Session Refund Ticket Basket"
)

// terminal is a failed test run in a dark terminal.
func (a *author) terminal() *canvas {
	c := newCanvas(960, 440, rgb(0x1e1e2e))
	plain := newPen(mono, 16, rgb(0xcdd6f4))
	red, green, yellow := plain.in(rgb(0xf38ba8)), plain.in(rgb(0xa6e3a1)), plain.in(rgb(0xf9e2af))
	y := 10
	line := func(lead pen, first, format string, args ...any) {
		y += 24
		c.write(plain, c.write(lead, 20, y, first), y, fmt.Sprintf(format, args...))
	}

	packages, noun := a.shuffled(services), a.pick(nouns)
	file := strings.ToLower(noun)
	line(green, "$ ", "git log --oneline -2")
	line(yellow, a.hash(), " Retry %s requests after a timeout", packages[0])
	line(yellow, a.hash(), " Move the %s cache into %s", file, packages[1])
	line(green, "$ ", "go test ./...")
	for _, name := range packages[1:4] {
		line(green, "ok", "      shop/%-12s %.3fs", name, 3*a.Float64())
	}
	line(red, "--- FAIL:", " TestSave%s (%.2fs)", noun, a.Float64())
	line(plain, "    ", "%s: dial tcp %s: connection refused", a.identifier("%s_test.go:%d", file, a.between(20, 199)), a.address())
	line(red, "panic:", " runtime error: index out of range [%d] with length %d", a.between(5, 9), a.between(2, 4))
	line(plain, "", "")
	line(plain, "", "goroutine %d [running]:", a.between(5, 99))
	line(plain, "", "shop/%s.Save%s(%s)", packages[0], noun, a.identifier("0xc000%06x", 16*a.IntN(1<<20)))
	line(plain, "        ", "/src/shop/%s/%s +0x%x", packages[0], a.identifier("%s.go:%d", file, a.between(20, 399)), a.between(32, 999))
	line(red, "FAIL", "    shop/%-12s %.3fs", packages[0], a.Float64())
	line(plain, "", "exit status 2")
	return c
}

const source = `// Pinned to commit HASH until the SERVICE service is upgraded.
const SERVICEAddress = "ADDRESS"

func fetchNOUN(ctx context.Context, id string) (*NOUN, error) {
    ctx, cancel := context.WithTimeout(ctx, WAIT*time.Millisecond)
    defer cancel()

    for attempt := range TRIES {
        found, err := client.Lookup(ctx, SERVICEAddress, id)
        if err == nil {
            return found, nil
        }
        log.Printf("attempt %d failed: %v", attempt, err)
    }
    return nil, errors.New("SERVICE did not answer")
}`

// code is a Go function in a light editor, with line numbers and colours.
func (a *author) code() *canvas {
	c := newCanvas(880, 420, color.White)
	c.fill(0, 0, 60, 420, rgb(0xf6f8fa))
	plain := newPen(mono, 16, rgb(0x1f2328))
	text := strings.NewReplacer("HASH", a.hash(), "ADDRESS", a.address(), "SERVICE", a.pick(services), "NOUN", a.pick(nouns),
		"WAIT", strconv.Itoa(50*a.between(2, 19)), "TRIES", strconv.Itoa(a.between(2, 9))).Replace(source)

	first := a.between(100, 800)
	for i, line := range strings.Split(text, "\n") {
		x, y, done := 80, 34+24*i, 0
		c.write(plain.in(rgb(0x6e7781)), 18, y, strconv.Itoa(first+i))
		var s scanner.Scanner
		file := token.NewFileSet().AddFile("", -1, len(line))
		s.Init(file, []byte(line), nil, scanner.ScanComments)
		for at, kind, literal := s.Scan(); kind != token.EOF; at, kind, literal = s.Scan() {
			if ink := highlight(kind); ink != nil {
				x = c.write(plain, x, y, line[done:file.Offset(at)])
				x = c.write(plain.in(ink), x, y, literal)
				done = file.Offset(at) + len(literal)
			}
		}
		c.write(plain, x, y, line[done:])
	}
	return c
}

func highlight(kind token.Token) color.Color {
	switch {
	case kind.IsKeyword():
		return rgb(0xcf222e)
	case kind == token.STRING, kind == token.INT:
		return rgb(0x0550ae)
	case kind == token.COMMENT:
		return rgb(0x6e7781)
	}
	return nil
}

// table is a list of deployments with a header and ruled rows.
func (a *author) table() *canvas {
	c := newCanvas(920, 440, color.White)
	plain := newPen(regular, 16, rgb(0x1f2328))
	c.write(newPen(regular, 24, plain.ink), 30, 46, "Deployments")
	c.fill(30, 70, 860, 38, rgb(0xeaeef2))

	rows := [][]string{{"Service", "Commit", "Address", "Status", "Replicas", "Latency"}}
	for _, name := range a.shuffled(services)[:8] {
		rows = append(rows, []string{
			name, a.hash(), a.address(), a.pick("Healthy Healthy Degraded Pending Failed"),
			strconv.Itoa(a.between(2, 24)), fmt.Sprintf("%d ms", a.between(12, 950)),
		})
	}
	for i, row := range rows {
		for j, x := range []int{44, 190, 320, 540, 680, 790} {
			c.write(plain, x, 95+38*i, row[j])
		}
		c.fill(30, 107+38*i, 860, 1, rgb(0xd0d7de))
	}
	return c
}

// chart is a bar chart with its values above the bars.
func (a *author) chart() *canvas {
	const floor = 440
	c := newCanvas(880, 540, color.White)
	plain := newPen(regular, 16, rgb(0x1f2328))
	centred := func(x, y int, text string) { c.write(plain, x-plain.width(text)/2, y, text) }
	c.write(newPen(regular, 24, plain.ink), 40, 48, "Requests per second, by service")
	c.fill(40, floor, 800, 1, rgb(0x8c959f))
	for i, name := range a.shuffled(services)[:6] {
		x, value := 115+130*i, a.between(90, 980)
		c.fill(x-40, floor-value/3, 80, value/3, rgb(0x4c78a8))
		centred(x, floor-value/3-10, strconv.Itoa(value))
		centred(x, floor+26, name)
	}
	c.write(plain.in(rgb(0x57606a)), 40, 516, fmt.Sprintf("Measured on build %s at %s", a.hash(), a.address()))
	return c
}

// smallPrint is a page of terms in 12 px grey.
func (a *author) smallPrint() *canvas {
	c := newCanvas(720, 260, rgb(0xfafafa))
	small := newPen(regular, 12, rgb(0x666666))
	c.write(newPen(regular, 16, rgb(0x222222)), 30, 40, "Terms of the "+a.pick(services)+" plan")
	terms := []string{
		fmt.Sprintf("Your subscription renews every %d months unless it is cancelled at least %d days before the end of the term.", a.between(3, 24), a.between(7, 60)),
		fmt.Sprintf("Usage above %d requests a day is charged at $%d.%02d for each thousand, and is added to the next invoice.", 500*a.between(2, 90), a.between(2, 9), a.IntN(100)),
		fmt.Sprintf("Quote the reference %s in any dispute about a payment.", a.identifier("INV-%d-%04X", a.between(1000, 9999), a.IntN(1<<16))),
		fmt.Sprintf("Audit logs are sent to %s and are kept for %d days, after which they cannot be restored.", a.address(), a.between(30, 400)),
		fmt.Sprintf("Credit is given when availability falls below 99.%d%% in a calendar month, apart from planned maintenance.", a.between(5, 9)),
		fmt.Sprintf("This text is revision %s and replaces all earlier versions.", a.hash()),
		"Prices do not include tax. Support is offered on working days only, and a reply may take longer during public holidays.",
	}
	a.Shuffle(len(terms), func(i, j int) { terms[i], terms[j] = terms[j], terms[i] })

	y, line := 72, ""
	for word := range strings.FieldsSeq(strings.Join(terms, " ")) {
		if small.width(line+word) > 660 {
			c.write(small, 30, y, line)
			y, line = y+19, ""
		}
		line += word + " "
	}
	c.write(small, 30, y, line)
	return c
}
