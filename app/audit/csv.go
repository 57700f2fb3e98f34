package audit

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

// mostCellBytes is below the 32,767 characters past which Excel spills a cell into the next row.
const mostCellBytes = 32000

var columns = []string{
	"repository", "pull_request", "title", "author", "base", "head", "merge_commit", "merged_by", "merged_at", "past_shut_gate", "mission",
	"check", "preview", "verdict", "requirements", "blockers", "attested", "observed", "reported",
	"overridden_by", "override_reason", "policies",
	"type", "made", "sequence", "commits", "continues",
}

type table struct{ out *csv.Writer }

// CSV writes one row a record, with every cell safe to open in a spreadsheet.
func CSV(w io.Writer) Format {
	out := csv.NewWriter(w)
	_ = out.Write(columns) // It is buffered, and finish reports a failure.
	return table{out}
}

// chainColumns is how many of the last columns every record has, with or without a verdict.
const chainColumns = 5

// numeral is empty for 0, which stands for none.
func numeral[N int | int64](number N) string {
	if number == 0 {
		return ""
	}
	return strconv.FormatInt(int64(number), 10)
}

func (t table) write(sealed *record.Sealed) error {
	change := &sealed.MergeRecord
	row := []string{
		change.Repository, numeral(change.PullRequest), change.Title, change.Author.Login, change.Base,
		string(change.Head), string(change.MergeCommit), change.MergedBy.Login, change.MergedAt.UTC().Format(time.RFC3339),
		strconv.FormatBool(change.PastShutGate), string(change.Mission),
	}
	if change.Decided != nil {
		row = append(row, verdictCells(change.Decided, change.Evidence())...)
	}
	var commits []string
	for _, sha := range change.Commits {
		commits = append(commits, string(sha))
	}
	row = append(row, make([]string, len(columns)-chainColumns-len(row))...)
	row = append(row, string(change.Type), string(change.Made), numeral(change.Link.Sequence), list(commits), numeral(change.Continues))
	cells := make([]string, len(columns))
	for i, text := range row {
		cells[i] = cell(text)
	}
	return t.out.Write(cells)
}

func (t table) finish(Summary) error {
	t.out.Flush()
	return t.out.Error()
}

func verdictCells(decided *fact.Decided, known []gate.Evidence) []string {
	verdict := &decided.Verdict
	var requirements, blockers, policies []string
	for i := range verdict.Requirements {
		requirement := &verdict.Requirements[i]
		requirements = append(requirements, requirement.Phrase()+": "+string(requirement.State)+previewed(requirement.Preview))
	}
	for _, blocker := range verdict.Blockers {
		blockers = append(blockers, report.Say(blocker.Reason)+previewed(blocker.Preview))
	}
	evidence := map[gate.Source][]string{}
	for i := range known {
		if record := &known[i]; record.Counted() {
			note := ""
			if record.SelfSigned {
				note = ", self-signed"
			}
			item := fmt.Sprintf("%s (%s%s): %s", record.Label, record.Kind, note, record.Status)
			evidence[record.Source] = append(evidence[record.Source], item)
		}
	}
	for _, policy := range decided.Policies {
		policies = append(policies, fmt.Sprintf("%s: %s at %s", policy.Layer, policy.Path, policy.Commit))
	}
	var waiver gate.Waiver
	if overrides := verdict.Overrides(); len(overrides) > 0 {
		waiver = overrides[0]
	}
	return []string{
		string(decided.Check), decided.Preview, report.Title(verdict), list(requirements), list(blockers),
		list(evidence[gate.Attested]), list(evidence[gate.Observed]), list(evidence[gate.Reported]),
		waiver.By.Login, waiver.Reason, list(policies),
	}
}

func previewed(preview bool) string {
	if preview {
		return " (preview)"
	}
	return ""
}

func list(items []string) string { return strings.Join(items, " | ") }

// formulaStarts are the characters that make a spreadsheet evaluate a cell, with their full-width forms.
var formulaStarts = []rune("=+-@＝＋－＠")

// cell keeps users' words text. A spreadsheet in many locales splits a row at semicolons,
// whatever the quotes, so what follows one is treated as the start of a cell too.
func cell(text string) string {
	var out strings.Builder
	starting := true
	for _, char := range report.Plain(text) {
		if out.Len() > mostCellBytes {
			return out.String() + "… (cut; the signed export has all of it)"
		}
		if starting && slices.Contains(formulaStarts, char) {
			out.WriteByte('\'')
		}
		out.WriteRune(char)
		padding := char == ' ' || char == '"'
		stillStarting := starting && padding
		starting = char == ';' || stillStarting
	}
	return out.String()
}
