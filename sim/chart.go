package sim

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"

	"github.com/interlock-mq/interlock/domain/text"
)

// The chart's measures, in pixels.
const (
	chartWidth  = 760
	chartTop    = 56
	rowHeight   = 20
	panelMargin = 34
	barsLeft    = 110
	barsWidth   = 380
)

// chartReach is how many times the shortest p95 a panel's scale goes up to. A longer bar is cut off with an arrow.
const chartReach = 8

// Chart draws the results as an SVG image, with a panel of bars for each workload.
func Chart(results []Result, seeds int) []byte {
	var body bytes.Buffer
	y := chartTop
	for len(results) > 0 {
		count := slices.IndexFunc(results, func(r Result) bool { return r.Workload != results[0].Workload })
		if count < 0 {
			count = len(results)
		}
		drawPanel(&body, results[:count], y)
		y, results = y+panelMargin+count*rowHeight, results[count:]
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="sans-serif" font-size="12" fill="#1f2328">
<title>Simulated waits to land, by workload and policy</title>
<rect width="%[1]d" height="%[2]d" fill="#fff"/>
<text x="16" y="26" font-size="16" font-weight="bold">Minutes that a good change waits to land</text>
<text x="16" y="44" fill="#59636e">Simulated, median of %[3]s. The bar is p95, and its darker part p50. Each workload has its own scale.</text>
%[4]s</svg>
`, chartWidth, y+8, text.Count(seeds, "seed"), &body)
}

func drawPanel(svg *bytes.Buffer, results []Result, top int) {
	shortest, longest := math.Inf(1), 0.0
	for _, result := range results {
		if result.Figures != nil {
			shortest, longest = min(shortest, result.Figures.P95), max(longest, result.Figures.P95)
		}
	}
	scale := barsWidth / max(min(longest, chartReach*shortest), 0.001)
	fmt.Fprintf(svg, `<text x="16" y="%d" font-size="14" font-weight="bold">%s</text>`+"\n", top+24, html.EscapeString(results[0].Workload))
	for i, result := range results {
		y := top + panelMargin + i*rowHeight
		light, dark := "#c8d1da", "#818b98"
		if result.Policy == "adaptive" {
			light, dark = "#80ccff", "#0969da"
		}
		fmt.Fprintf(svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, barsLeft-8, y+11, result.Policy)
		figures := result.Figures
		if figures == nil {
			fmt.Fprintf(svg, `<text x="%d" y="%d" fill="#59636e" font-style="italic">cannot keep up</text>`+"\n", barsLeft, y+11)
			continue
		}
		end := min(figures.P95*scale, barsWidth)
		fmt.Fprintf(svg, `<rect x="%d" y="%d" width="%.1f" height="14" fill="%s"/>`, barsLeft, y, end, light)
		fmt.Fprintf(svg, `<rect x="%d" y="%d" width="%.1f" height="14" fill="%s"/>`, barsLeft, y, min(figures.P50*scale, barsWidth), dark)
		if figures.P95 > chartReach*shortest {
			fmt.Fprintf(svg, `<path d="M%d %dl10 7l-10 7z" fill="%s"/>`, barsLeft+barsWidth, y, light)
			end += 10
		}
		fmt.Fprintf(svg, `<text x="%.1f" y="%d">%.1f <tspan fill="#59636e">for %.1f CI minutes a change</tspan></text>`+"\n",
			barsLeft+end+6, y+11, figures.P95, figures.CIMinutesPerChange)
	}
}
