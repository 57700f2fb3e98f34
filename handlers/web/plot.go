package web

import (
	"fmt"
	"math"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/people"
)

// series is one colour of a stacked bar.
type series struct {
	Name, Tone string
	value      func(*people.SpanTally) float64
}

// unit is how a plot's values are written, and where its scale may end.
type unit struct {
	format func(float64) string
	// steps are the values of which the top of the scale is a round multiple.
	steps []float64
}

var (
	things  = unit{func(value float64) string { return fmt.Sprintf("%.0f", value) }, []float64{1}}
	seconds = unit{duration, []float64{1, 60, 3600, 86400}}
)

// top is a round number that is not below the tallest bar, and whose half is round too.
func (u unit) top(tallest float64) float64 {
	step := u.steps[0]
	for _, larger := range u.steps {
		if tallest > larger {
			step = larger
		}
	}
	for ; ; step *= 10 {
		for _, multiple := range []float64{2, 4, 6, 8, 10, 12, 16} {
			if step*multiple >= tallest {
				return step * multiple
			}
		}
	}
}

func duration(seconds float64) string {
	const minute, hour, day = 60, 3600, 86400
	switch {
	case seconds == 0:
		return "0"
	case seconds < minute:
		return fmt.Sprintf("%.0f s", seconds)
	case seconds < hour:
		return fmt.Sprintf("%.0f min", seconds/minute)
	case seconds < day:
		return fmt.Sprintf("%g h", math.Round(10*seconds/hour)/10)
	default:
		return fmt.Sprintf("%g d", math.Round(10*seconds/day)/10)
	}
}

// plot is stacked bars with their table. Positions are percentages, so it fits any width without scaling its words.
type plot struct {
	ID, Title, Explanation string
	Series                 []series
	// Empty is set where every value is 0.
	Empty bool
	// Scale is from the top down. Dates are the first, the middle and the last span's.
	Scale, Dates []string
	Bars         []bar
	// Rows are newest first.
	Rows []plotRow
}

type bar struct{ X, Y, Width, Height, Tone, Label string }

type plotRow struct {
	Name  string
	Cells []string
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func spanName(span fact.Span, tally *people.SpanTally) string {
	if span == fact.Month {
		return tally.Start.Format("Jan 2006")
	}
	return tally.Start.Format("2 Jan")
}

// draw fills in a plot that has its words and its series.
func (p plot) draw(insights *people.Insights, in unit) plot {
	spans, tallest := insights.Spans, 0.0
	for i := range spans {
		height := 0.0
		for _, each := range p.Series {
			height += each.value(&spans[i])
		}
		tallest = max(tallest, height)
	}
	top, slot := in.top(tallest), 1/float64(len(spans))
	p.Empty, p.Scale = tallest == 0, []string{in.format(top), in.format(top / 2), "0"}
	const filled = 0.72
	for i := range spans {
		row, reached := plotRow{Name: spanName(insights.Period.Span, &spans[i])}, 0.0
		for _, each := range p.Series {
			value := each.value(&spans[i])
			row.Cells = append(row.Cells, in.format(value))
			if reached += value; value > 0 {
				p.Bars = append(p.Bars, bar{
					X: percent(slot * (float64(i) + (1-filled)/2)), Y: percent(1 - reached/top),
					Width: percent(slot * filled), Height: percent(value / top),
					Tone: each.Tone, Label: row.Name + ", " + each.Name + ": " + in.format(value),
				})
			}
		}
		p.Rows = append(p.Rows, row)
	}
	p.Dates = []string{p.Rows[0].Name, p.Rows[len(spans)/2].Name, p.Rows[len(spans)-1].Name}
	slices.Reverse(p.Rows)
	return p
}
