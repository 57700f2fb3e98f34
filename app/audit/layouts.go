package audit

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"html/template"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/app/report"
)

// Layout writes a report in one form. The totals come first in each, and are known last, so the exceptions are
// gathered apart, in a file, and memory does not grow with them.
type Layout interface {
	// Change writes the exceptions of one change to the gathered ones.
	Change(gathered io.Writer, exceptions []Exception) error
	// Write puts the report together.
	Write(w io.Writer, report *Report, gathered io.Reader) error
}

// change names the pull request, or else the commit.
func (e *Exception) change() string {
	if e.PullRequest != 0 {
		return e.Repository + "#" + strconv.Itoa(e.PullRequest)
	}
	return e.Repository + "@" + e.Commit.Short()
}

// Lines is one change's exceptions as text for a terminal.
func Lines(exceptions []Exception) string {
	first := &exceptions[0]
	var text strings.Builder
	heading := first.change()
	if !first.At.IsZero() {
		heading += fmt.Sprintf("  %s  by %s  %.60s", moment(first.At), cmp.Or(first.By, "(unknown)"), first.Title)
	}
	text.WriteString(report.Plain(heading) + "\n")
	for _, each := range exceptions {
		fmt.Fprintf(&text, "  %s: %s\n", each.Type.Control().Name, report.Plain(each.Detail))
	}
	return text.String()
}

// screenful is how many changes the text lists.
const screenful = 10

type textLayout struct{ listed int }

// Text fits one screen: the totals, and the first changes that have exceptions.
func Text() Layout { return &textLayout{} }

func (t *textLayout) Change(gathered io.Writer, exceptions []Exception) error {
	if t.listed == screenful {
		return nil
	}
	t.listed++
	_, err := io.WriteString(gathered, Lines(exceptions))
	return err
}

func (t *textLayout) Write(w io.Writer, r *Report, gathered io.Reader) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, %s\n%s\n\n", report.Plain(r.Scope), r.Period(), r.Answer())
	totals := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(totals, "Changes\t%d\n", r.Changes)
	for _, control := range record.Controls {
		if count := r.Counts[control.Exception]; count > 0 {
			_, _ = fmt.Fprintf(totals, "  %s\t%d\n", control.Name, count)
		}
	}
	_ = totals.Flush() // Writing to memory cannot fail.
	if t.listed > 0 {
		text.WriteByte('\n')
	}
	if _, err := io.Copy(&text, gathered); err != nil {
		return err
	}
	if more := r.WithExceptions - t.listed; more > 0 {
		fmt.Fprintf(&text, "… and %d more. --json and --html list them all.\n", more)
	}
	text.WriteByte('\n')
	for _, gap := range r.Gaps[:min(len(r.Gaps), screenful)] {
		fmt.Fprintf(&text, "GAP in %s: %s\n", report.Plain(gap.Repository), report.Plain(gap.Reason))
	}
	if more := len(r.Gaps) - screenful; more > 0 {
		fmt.Fprintf(&text, "… and %d more gaps.\n", more)
	}
	for _, note := range r.Notes {
		text.WriteString(report.Plain(note) + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

type jsonLayout struct{ separator string }

// ReportJSON is the Report with one more field, "exceptions", which has one on each line.
func ReportJSON() Layout { return &jsonLayout{} }

func (j *jsonLayout) Change(gathered io.Writer, exceptions []Exception) error {
	for i := range exceptions {
		line, err := json.Marshal(&exceptions[i])
		if err == nil {
			_, err = fmt.Fprintf(gathered, "%s\n    %s", j.separator, line)
		}
		if err != nil {
			return err
		}
		j.separator = ","
	}
	return nil
}

func (*jsonLayout) Write(w io.Writer, r *Report, gathered io.Reader) error {
	totals, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	opening := strings.TrimSuffix(string(totals), "\n}") + ",\n  \"exceptions\": ["
	_, err = io.Copy(w, io.MultiReader(strings.NewReader(opening), gathered, strings.NewReader("\n  ]\n}\n")))
	return err
}

//go:embed report.html
var pageSource string

type htmlLayout struct{}

// HTML is one page that loads nothing and runs nothing.
func HTML() Layout { return htmlLayout{} }

// Change writes its row by hand, since a template would take most of an audit's time.
func (htmlLayout) Change(gathered io.Writer, exceptions []Exception) error {
	safe := func(words string) string { return html.EscapeString(report.Plain(words)) }
	first := &exceptions[0]
	var list strings.Builder
	for _, each := range exceptions {
		fmt.Fprintf(&list, "<li><b>%s.</b> %s</li>", each.Type.Control().Name, safe(each.Detail))
	}
	const row = "<tr><td>%s<br><small>by %s</small></td><td><b>%s</b> %s<br><small>%s, record %d<br><code>%s</code></small></td>" +
		"<td><ul>%s</ul></td></tr>\n"
	_, err := fmt.Fprintf(gathered, row, moment(first.At), safe(cmp.Or(first.By, "(unknown)")), safe(first.change()),
		safe(first.Title), safe(first.Branch), first.Record, safe(string(first.Commit)), &list)
	return err
}

func (htmlLayout) Write(w io.Writer, r *Report, gathered io.Reader) error {
	page, err := template.New("").Funcs(template.FuncMap{"moment": moment}).Parse(pageSource)
	if err != nil {
		return err
	}
	data := struct {
		*Report
		Controls []record.Control
	}{r, record.Controls}
	if err := page.ExecuteTemplate(w, "before", data); err != nil {
		return err
	}
	if _, err := io.Copy(w, gathered); err != nil {
		return err
	}
	return page.ExecuteTemplate(w, "after", data)
}
