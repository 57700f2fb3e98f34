package decide

import (
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// Pull decides the gate of one pull request, or of a mission that has none yet.
func Pull(facts *Facts) Decision {
	facts = facts.inForce()
	reading, read := facts.reading()
	asks := facts.pullQuestions(reading, read)
	decision := Decision{
		Preview:   preview(facts, reading, read),
		Questions: fact.Questions{People: facts.people(), Statuses: len(facts.CI.Statuses) > 0},
	}
	if facts.Policy == nil || !read || facts.lacksEssentials(asks, reading) {
		if facts.Policy != nil {
			decision.Questions.Teams = facts.Policy.teams[:min(len(facts.Policy.teams), teamsAskedAhead)]
		}
		decision.Questions.Pulls = []fact.PullQuestions{asks}
		return decision.notLoaded()
	}

	people := newReviewers(facts, facts.Policy.Rules, reading)
	edit := people.policyEdit()
	ci := people.evaluate(&decision, &edit)
	people.rule(&decision)
	people.allowForRevocations(&decision)
	people.addQuestions(&decision, asks, &edit)
	if facts.opened() {
		ci.ask(&decision)
		decision.Unwatched = ci.unwatched(&decision.Verdict)
	}
	mayBeBlocked := people.objectorUnknown || edit.unread
	if mayBeBlocked && decision.Verdict.Outcome != gate.Failure && decision.Verdict.Waiver == nil {
		decision.NotLoaded, decision.Verdict.Outcome = true, gate.InProgress
	}
	return decision
}

// opened is false for a mission that has no pull request yet.
func (f *Facts) opened() bool { return f.Pull.Number != 0 }

// pullQuestions are those that follow from the policy and the stored facts, before there is a verdict.
func (f *Facts) pullQuestions(reading fact.PullReading, read bool) fact.PullQuestions {
	asks := fact.PullQuestions{Number: f.Pull.Number, Target: f.Pull.BaseRef}
	if read {
		asks.Target = reading.Target
	}
	resized := f.opened() && read && f.Diff != nil && f.Diff.Size != reading.Size
	asks.Diff = f.Diff == nil || resized
	asks.Reopened = len(fact.StandingOverrides(f.Entries)) > 0
	if policy := f.Policy; policy != nil {
		asks.Patches, asks.CodeOwners = policy.comparesDiffs(), policy.codeOwners
		asks.CheckRequired, asks.LabelledBy = policy.previews, policy.exemptsByLabel
		asks.Commands = policy.overridesPolicies || len(policy.Rules.Override.By) > 0
	}
	return asks
}

// lacksEssentials reports whether something is unread without which there can be no verdict at all.
func (f *Facts) lacksEssentials(asks fact.PullQuestions, reading fact.PullReading) bool {
	if !f.opened() || f.hypothetical {
		return asks.Diff
	}
	ownersUnread := asks.CodeOwners && reading.CodeOwners == nil
	modeUnread := asks.CheckRequired && reading.CheckRequired == nil
	return asks.Diff || ownersUnread || modeUnread
}

// evaluate gathers the evidence, and gives the decision its verdict.
func (r *reviewers) evaluate(decision *Decision, edit *policyEdit) layeredCI {
	reviews, objections := r.reviews()
	reports, stages := Reports(r.Repo, r.Pull.Number, r.Entries)
	ci, record := readLayers(r.rules, r.expectedCI(r.reading.Target), slices.Concat(reviews, reports))
	change := r.change(r.rules, r.roster, r.reading)
	change.Tests = r.tests(record.Evidence, r.reading)
	waiver, lapsed := r.waiver()
	decision.Rules, decision.Contract, decision.LapsedOverrides = r.rules, r.contract(), lapsed
	decision.Verdict = gate.Evaluate(&gate.Case{
		Rules: r.rules, Change: change, Contract: decision.Contract, Record: record, BaseRunsNoTests: ci[0].noTestsDue,
		CodeOwners: r.CodeOwners, OwnersAbsent: r.ownersAbsent, HasRole: r.hasRole,
		Waiver: waiver, PolicyWaiver: r.policyWaiver, PolicyEdit: edit.forGate(r),
		Blockers: slices.Concat(r.Policy.blockers(r.Facts), edit.blockers, r.denied(r.Pull.Body.Closes),
			secretContracts(r.reading.Issues), objections, stages),
	})

	verdict := &decision.Verdict
	r.explain(verdict)
	verdict.Notes = append(verdict.Notes, edit.notes...)
	r.addAgentTrail(verdict)
	if !verdict.Passes() {
		verdict.Notes = append(verdict.Notes, r.refusedCommands()...)
	}
	return ci
}

// expectedCI gives a function that reads the commit's CI, and what is still due, under some rules.
func (f *Facts) expectedCI(target string) func(*gate.Rules) *expectations {
	change := f.pipelineChange(target)
	return func(rules *gate.Rules) *expectations {
		ci := readCI(f.Commit, f.Definitions, rules, f.Pull.Number, f.Pull.Author).expect(f.Commit, change, f.Pull.HeadSince)
		if !f.opened() {
			// Nothing is due until there is a pull request.
			ci.record.Workflows = slices.DeleteFunc(ci.record.Workflows, func(w gate.Workflow) bool { return w.Due })
			ci.record.Outlook = nil
		}
		return ci
	}
}

// addQuestions adds what a read must ask to complete or confirm the verdict, and says whether it is complete.
func (r *reviewers) addQuestions(decision *Decision, asks fact.PullQuestions, edit *policyEdit) {
	patchesUnread := asks.Patches && !r.Diff.PatchesAsked
	// A diff stored by the first release lacks the deleted files, a digest for each file, and the changes to tests.
	needsDetail := r.Policy.usesDeleted || r.Policy.keepsApprovals
	detailUnread := needsDetail && !r.Diff.DeletedKnown
	diffUnread := patchesUnread || detailUnread || r.Diff.Tests == nil
	// The next read tries again for what GitHub did not show, but none is made just for that.
	partial := !r.Diff.PushesKnown || r.Diff.LacksHead()
	// The CI definitions are found with the diff.
	asks.Diff = diffUnread || partial || !r.Definitions.loaded()
	asks.CheckRequired = asks.CheckRequired || edit.asksRequired
	asks.Reopened = asks.Reopened || len(r.openCommands()) > 0
	baseUnread := r.askBaseReports(&asks, r.reading) && decision.Verdict.Passes()
	decision.Questions.Add(fact.Questions{
		Pulls: []fact.PullQuestions{asks}, Teams: r.roster.Asked(), Access: slices.Concat(r.access, r.roles),
		Writers: r.writers, Accounts: edit.accounts,
	})
	peopleUnread := r.incomplete || r.roster.Incomplete() || lacksLabeller(&decision.Verdict, r.reading)
	unread := diffUnread || baseUnread || edit.unread || peopleUnread
	decision.Incomplete = r.opened() && unread
}
