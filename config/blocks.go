package config

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const (
	blockLanguage = "madebook"
	// maxBodyDepth is there because the time to parse a line grows with the square of its nesting.
	maxBodyDepth = 200
)

var (
	// blockParser leaves out inline Markdown, which cannot hold a block.
	blockParser  = parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	contractInfo = regexp.MustCompile(`(?i)^\s*` + blockLanguage + `(\s|$)`)
	termInInfo   = regexp.MustCompile(`\b(proof|scope|risk)\s*:`)
	nesting      = regexp.MustCompile(`^(?:[ \t]*(?:>|[-+*][ \t]|\d{1,9}[.)][ \t]))+`)
	fenceLine    = regexp.MustCompile("^\\s*(`{3,}|~{3,})(.*)")
)

// mayHoldBlock is a quick test, so that most bodies need not be parsed.
func mayHoldBlock(markdown string) bool {
	rest := strings.ToLower(markdown)
	for {
		before, after, found := strings.Cut(rest, blockLanguage)
		if !found {
			return false
		}
		before = strings.TrimSpace(before)
		if strings.HasSuffix(before, "```") || strings.HasSuffix(before, "~~~") {
			return true
		}
		rest = after
	}
}

// tooDeepLine is the first line nested past maxBodyDepth, or 0.
func tooDeepLine(markdown string) int {
	for i, line := range strings.Split(plainLines(markdown), "\n") {
		markers := nesting.FindString(line)
		if strings.Count(markers, ">")+len(strings.Fields(strings.ReplaceAll(markers, ">", " "))) > maxBodyDepth {
			return i + 1
		}
	}
	return 0
}

func plainLines(markdown string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(markdown, "\uFEFF"))
}

// block is the inside of one madebook fence.
type block struct {
	fenceLine    int
	termsOnFence bool
	text         []byte
	// margins say how much of each line, such as "> ", is not in text.
	margins []int
}

// place turns a position in the block into one in the body.
func (b *block) place(line, column int) (int, int) {
	if line > len(b.margins) {
		return b.fenceLine + len(b.margins), 1
	}
	return b.fenceLine + line, column + b.margins[line-1]
}

type blockFinder struct {
	source     []byte
	lineStarts []int
	blocks     []*block
}

// contractBlocks finds the madebook blocks of a body, in order.
func contractBlocks(markdown string) []*block {
	source := []byte(plainLines(markdown))
	f, start := &blockFinder{source: source}, 0
	for line := range bytes.Lines(source) {
		f.lineStarts = append(f.lineStarts, start)
		start += len(line)
	}
	f.visit(blockParser.Parse(text.NewReader(source)))
	return f.blocks
}

func (f *blockFinder) visit(node ast.Node) {
	if node.Type() == ast.TypeInline {
		return
	}
	fenced, isFenced := node.(*ast.FencedCodeBlock)
	switch {
	case !isFenced:
		f.findLoose(node.Lines())
	case fenced.Info != nil:
		if b := f.open(fenced.Info.Segment.Value(f.source), fenced.Info.Segment.Start); b != nil {
			for i := range fenced.Lines().Len() {
				f.add(b, fenced.Lines().At(i))
			}
		}
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		f.visit(child)
	}
}

// findLoose reads fences that Markdown does not see, because they are indented
// or follow an HTML tag directly. Their author still meant a contract.
func (f *blockFinder) findLoose(lines *text.Segments) {
	var fence []byte
	var open *block
	inComment := false
	for i := range lines.Len() {
		segment := lines.At(i)
		line := segment.Value(f.source)
		match := fenceLine.FindSubmatch(line)
		switch {
		case fence != nil && match != nil && bytes.HasPrefix(match[1], fence):
			fence, open = nil, nil
		case open != nil:
			f.add(open, segment)
		case fence != nil:
		case match != nil && !inComment:
			// Backticks that close on the same line are inline code, not a fence.
			if inline := bytes.Contains(match[2], []byte("`")); !inline {
				fence, open = match[1], f.open(match[2], segment.Start)
			} else if termInInfo.Match(match[2]) {
				f.open(match[2], segment.Start)
			}
		default:
			if opened, closed := bytes.LastIndex(line, []byte("<!--")), bytes.LastIndex(line,
				[]byte("-->")); opened != closed {
				inComment = opened > closed
			}
		}
	}
}

// open starts a block if the fence's info string is ours, and otherwise returns nil.
func (f *blockFinder) open(info []byte, offset int) *block {
	if !contractInfo.Match(info) {
		return nil
	}
	b := &block{fenceLine: f.lineAt(offset), termsOnFence: termInInfo.Match(info)}
	f.blocks = append(f.blocks, b)
	return b
}

func (f *blockFinder) add(b *block, line text.Segment) {
	b.text = append(b.text, line.Value(f.source)...)
	b.margins = append(b.margins, max(line.Start-f.lineStarts[f.lineAt(line.Start)-1]-line.Padding, 0))
}

func (f *blockFinder) lineAt(offset int) int {
	line, _ := slices.BinarySearch(f.lineStarts, offset+1)
	return line
}
