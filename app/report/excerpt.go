package report

import (
	"regexp"
	"strings"
)

// colourCode matches a terminal's colour codes, which test runners leave in their messages.
var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Excerpt is the start of somebody's text, in at most limit bytes. It keeps the lines, and makes each Plain.
func Excerpt(text string, limit int) string {
	// Colour codes can take up most of a text, but not so much that more need be read.
	text = clip(strings.TrimSpace(text), 8*limit)
	lines := strings.Split(colourCode.ReplaceAllString(text, ""), "\n")
	for i, line := range lines {
		lines[i] = Plain(line)
	}
	return clip(strings.Join(lines, "\n"), limit)
}
