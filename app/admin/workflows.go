package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
	"github.com/madebook/madebook/pipeline/command"
)

// definitions reads the default branch's CI definitions. Where GitHub does not answer they are nil, and names decide.
func (s *Service) definitions(ctx context.Context, repo store.RepoState, tip gate.SHA) *pipeline.Analysis {
	if tip == "" {
		return nil
	}
	definitions, err := s.reader.DefinitionsAt(ctx, s.reader.Client(repo), repo.Repo, tip)
	if err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Msg("could not read a repository's CI definitions for its page")
		return nil
	}
	return definitions
}

// definedJobs lists the jobs that pull requests start, and the workflows that are not understood.
func definedJobs(
	repo fact.Repo, rules *gate.Rules, definitions *pipeline.Analysis,
) ([]pipeline.JobSummary, []*pipeline.Workflow) {
	if definitions == nil {
		return nil, nil
	}
	jobs := definitions.Overview(repo.FullName(), repo.DefaultBranch, rules.Checks.Kinds)
	return slices.DeleteFunc(jobs, func(job pipeline.JobSummary) bool { return job.Runs == pipeline.OtherEvents }),
		slices.DeleteFunc(slices.Clone(definitions.Workflows), func(w *pipeline.Workflow) bool { return w.Problem == "" })
}

// unseenChecks are those that the jobs would give, where it is no surprise if they have not been seen.
// Once there have been pull requests, a job that should run on every one must have shown itself.
func unseenChecks(jobs []pipeline.JobSummary, rules *gate.Rules, hadPulls bool) []SeenCheck {
	var checks []SeenCheck
	for _, job := range jobs {
		overdue := hadPulls && job.Runs == pipeline.EveryPullRequest
		ignored := slices.ContainsFunc(rules.Checks.Ignore, func(glob gate.Glob) bool { return glob.MatchCheck(job.Name, job.Label) })
		if !overdue && !ignored && !job.AllowedToFail {
			checks = append(checks, SeenCheck{Label: job.Label, Job: job.Name, Kinds: job.Kinds, Source: gate.Observed})
		}
	}
	return checks
}

// examineWorkflows says what the definitions show: files that are not understood, and kinds that are run only in vain.
func examineWorkflows(seen ChecksSeen) []Finding {
	const topic = "workflows"
	var findings []Finding
	for _, workflow := range seen.Unread {
		message := fmt.Sprintf("%s is not understood, so its jobs are judged by name: %s.", workflow.Path, workflow.Problem)
		findings = append(findings, Finding{Warning, topic, message, "Repair it, or give its jobs their kinds in `checks.kinds`."})
	}
	var supplied []string
	for _, kind := range gate.Kinds() {
		gives := func(job pipeline.JobSummary) bool { return slices.Contains(job.Kinds, kind) && !job.AllowedToFail }
		if at := slices.IndexFunc(seen.Jobs, gives); at >= 0 && kind != gate.Build {
			supplied = append(supplied, fmt.Sprintf("%s (%s)", kind.Phrase(), seen.Jobs[at].Label))
		} else if message := runInVain(seen.Jobs, kind); message != "" {
			findings = append(findings, Finding{Warning, topic, message, "Have it run on the change, and let its failure fail the job."})
		}
	}
	if len(supplied) > 0 {
		findings = append(findings, Finding{Healthy, topic, "Pull requests get " + strings.Join(supplied, ", ") + ".", ""})
	}
	return findings
}

// runInVain names the first job whose command for a kind proves nothing, and is empty if there is none.
func runInVain(jobs []pipeline.JobSummary, kind gate.Kind) string {
	for _, job := range jobs {
		for _, lost := range job.Lost {
			onPurpose := lost.Flaw == command.SwitchedOff || lost.Flaw == command.Skipped
			if lost.Kind == kind && !onPurpose {
				return fmt.Sprintf("“%s” does not prove %s: `%s` %s.", job.Label, kind.Phrase(), lost.Command, lost.Flaw.Phrase())
			}
		}
	}
	return ""
}
