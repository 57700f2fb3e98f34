// Package junit reads test counts from JUnit XML reports.
package junit

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/madebook/madebook/gate"
)

// Limits on a report, far above what test runners write.
const (
	maxBytes = 1 << 30
	maxDepth = 100
)

// Read counts the tests of one report. Errors count as failures, and Total includes
// skipped and todo tests. Tests that share a name count each, unless the runner marks a
// retry: with an element inside the test case, or by counting the name once in its suite.
func Read(r io.Reader) (gate.Counts, error) {
	limited := &io.LimitedReader{R: r, N: maxBytes + 1}
	counts, err := count(newDecoder(limited))
	if limited.N == 0 {
		return gate.Counts{}, fmt.Errorf("the report is larger than %d MB", maxBytes>>20)
	}
	return counts, err
}

func newDecoder(r io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), runes.Map(harmless))))
	// Only ASCII names and digits are read, so the declared encoding changes nothing.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	return decoder
}

// harmless replaces what XML forbids, and the ampersand that could spell it: runners copy
// a test's output into the report with its colour codes. No count depends on that text.
func harmless(r rune) rune {
	control := r < ' ' && r != '\t' && r != '\n' && r != '\r'
	if control || r == '&' || r == '\uFFFE' || r == '\uFFFF' {
		return '?'
	}
	return r
}

func count(decoder *xml.Decoder) (gate.Counts, error) {
	open, found := []element{{}}, false
	for {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && found:
			return open[0].counts, nil
		case errors.Is(err, io.EOF):
			return gate.Counts{}, errors.New("not a JUnit report: it has no <testsuite> or <testsuites> element")
		case err != nil:
			return gate.Counts{}, fmt.Errorf("read the JUnit report: %w", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) > maxDepth {
				return gate.Counts{}, fmt.Errorf("the report is nested more than %d deep", maxDepth)
			}
			entered, err := enter(token, &open[len(open)-1])
			if err != nil {
				return gate.Counts{}, err
			}
			open, found = append(open, entered), true
		case xml.EndElement:
			last := len(open) - 1
			open[last-1].absorb(&open[last])
			open = open[:last]
		}
	}
}
