package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// report collects the figures of a speed run, and the facts needed to read them.
type report struct {
	rows  table
	facts []string
}

func newReport() *report {
	return &report{rows: table{{"Figure", "somora", "Baseline", "Baseline ÷ somora", "Target", "Met"}}}
}

// target bounds somora's time by a ratio to the baseline's, by a duration, or by both.
type target struct {
	ratio  float64
	within time.Duration
}

// times adds a row. A zero baseline means that it has no such feature.
func (r *report) times(figure string, ours, baseline time.Duration, t target) {
	theirs, ratio := "–", "–"
	if baseline > 0 {
		theirs, ratio = formatTime(baseline), formatRatio(float64(baseline), float64(ours))
	}
	var bounds, met []string
	if t.ratio > 0 {
		bounds = append(bounds, fmt.Sprintf("%g×", t.ratio))
		met = append(met, verdict(float64(baseline) >= t.ratio*float64(ours)))
	}
	if t.within > 0 {
		bounds = append(bounds, fmt.Sprintf("%d ms", t.within.Milliseconds()))
		met = append(met, verdict(ours <= t.within))
	}
	r.rows.add(figure, formatTime(ours), theirs, ratio, strings.Join(bounds, "; "), strings.Join(met, "; "))
}

// amounts adds a row of something other than time, which should stay under limit.
func (r *report) amounts(figure, format string, ours, baseline, limit float64) {
	r.rows.add(figure, fmt.Sprintf(format, ours), fmt.Sprintf(format, baseline), formatRatio(baseline, ours),
		fmt.Sprintf("under "+format, limit), verdict(ours < limit))
}

// counts adds a row that has no target.
func (r *report) counts(figure string, ours, baseline int) {
	r.rows.add(figure, strconv.Itoa(ours), strconv.Itoa(baseline), formatRatio(float64(baseline), float64(ours)), "", "")
}

func (r *report) fact(format string, args ...any) {
	r.facts = append(r.facts, fmt.Sprintf(format, args...))
}

func (r *report) print(w io.Writer) {
	r.rows.print(w)
	for _, fact := range r.facts {
		fmt.Fprintf(w, "- %s\n", fact)
	}
}

func formatRatio(baseline, ours float64) string {
	if ours == 0 {
		return "–"
	}
	return fmt.Sprintf("%.2f×", baseline/ours)
}

func verdict(met bool) string {
	if met {
		return "yes"
	}
	return "**no**"
}
