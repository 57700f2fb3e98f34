package report

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
)

// wasSkipped reports whether a job never ran because its workflow run failed or was cancelled.
func wasSkipped(record *gate.Evidence) bool { return failing(record) && record.Status == gate.Partial }

// onlySkipped reports whether a failed requirement has no failure of its own.
func onlySkipped(requirement *gate.Requirement) bool {
	ranAndFailed := func(record gate.Evidence) bool { return failing(&record) && !wasSkipped(&record) }
	return !slices.ContainsFunc(requirement.Evidence, ranAndFailed)
}

// culprits finds the jobs that failed in the workflows that skipped a requirement's own. They come first wherever the
// requirement is shown, since theirs is the log to read.
func culprits(verdict *gate.Verdict, requirement *gate.Requirement) []*gate.Evidence {
	workflows, own := map[string]bool{}, map[string]bool{}
	for i := range requirement.Evidence {
		if record := &requirement.Evidence[i]; wasSkipped(record) {
			workflows[workflowOf(record)] = true
		}
	}
	if len(workflows) == 0 {
		return nil
	}
	for i := range requirement.Evidence {
		own[requirement.Evidence[i].Label] = true
	}
	var found []*gate.Evidence
	for i := range verdict.Evidence {
		record := &verdict.Evidence[i]
		failed := record.Standing == gate.Current && record.Fails() && !wasSkipped(record)
		if failed && workflows[workflowOf(record)] && !own[record.Label] && len(found) < namedInStep {
			found, own[record.Label] = append(found, record), true
		}
	}
	return found
}

// workflowOf is the start of a job's label: "CI / ".
func workflowOf(record *gate.Evidence) string { return strings.TrimSuffix(record.Label, record.Job) }

func labelsOf(records []*gate.Evidence) []string {
	found := make([]string, len(records))
	for i, record := range records {
		found[i] = record.Label
	}
	return found
}

// Span is a piece of plain text. URL is set where it is the name of a job or a workflow run.
type Span struct{ Text, URL string }

// Linked splits a step's text at the names in quotation marks that CI has a page for.
func Linked(text string, verdict *gate.Verdict) []Span {
	var spans []Span
	start := 0
	for at := 0; ; {
		_, rest, opened := strings.Cut(text[at:], "“")
		name, _, closed := strings.Cut(rest, "”")
		if !opened || !closed {
			return append(spans, Span{Text: text[start:]})
		}
		at = len(text) - len(rest)
		if address := addressOf(name, verdict); address != "" {
			spans = append(spans, Span{Text: text[start:at]}, Span{name, address})
			at += len(name)
			start = at
		}
	}
}

// addressOf prefers a result that did not pass, since a step names a job for that. It never gives a report's address.
func addressOf(name string, verdict *gate.Verdict) (address string) {
	for i := range verdict.Evidence {
		record := &verdict.Evidence[i]
		if record.Label != name || record.Source != gate.Observed || record.Standing != gate.Current {
			continue
		}
		if address = record.ArtifactURL; record.Status != gate.Passed {
			break
		}
	}
	if at := slices.IndexFunc(verdict.Workflows, func(w gate.Workflow) bool { return w.Name == name }); at >= 0 &&
		address == "" {
		address = verdict.Workflows[at].URL
	}
	if destination(address) == "" {
		return ""
	}
	return address
}
