package decide

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// WaitingFor says whose review would bring a loaded verdict nearer to passing. It only sorts people's queues: who may
// really sign is judged when they do.
func WaitingFor(facts *Facts, verdict *gate.Verdict) fact.Reviewers {
	missing := slices.DeleteFunc(verdict.Enforced(gate.StateMissing), func(r gate.Requirement) bool { return !r.IsReview() })
	if len(missing) == 0 || facts.Pull.Number == 0 {
		return fact.Reviewers{}
	}
	reading, _ := facts.reading()
	people := newReviewers(facts, facts.Policy.Rules, reading)
	var reviewers fact.Reviewers
	// A list that is too long to keep asks everyone, so that it hides the mission from nobody.
	if asked, whole := fact.NewNameList(people.asked(missing)...); whole {
		reviewers.Asked = asked
	}
	reviewers.Excluded, _ = fact.NewNameList(append(people.contributors(), people.finishedSigners(verdict, missing)...)...)
	return reviewers
}

// asked names those who can meet any of the requirements. It is nil where anyone with write access can.
func (r *reviewers) asked(missing []gate.Requirement) []string {
	var names []string
	for _, requirement := range missing {
		from := r.signersOf(requirement)
		if len(from) == 0 {
			return nil
		}
		for _, name := range from {
			names = append(names, string(name))
		}
	}
	return names
}

// signersOf is empty where anyone with write access may do. Queues do not know who is a maintainer.
func (r *reviewers) signersOf(requirement gate.Requirement) []gate.Principal {
	var signers []gate.Principal
	for _, option := range requirement.Options() {
		switch {
		case len(option.From) > 0:
			signers = append(signers, option.From...)
		case option.Permission == gate.Admin, requirement.Kind == gate.SecurityReview:
			signers = append(signers, fact.Admins)
		default:
			return nil
		}
	}
	return signers
}

// contributors lists the logins of those who are not independent of the change.
func (r *reviewers) contributors() []string {
	accounts := map[gate.Account]bool{r.Pull.Author: true}
	for _, commit := range r.Diff.Commits {
		accounts[commit.Author.Account], accounts[commit.Committer.Account] = true, true
		for _, coAuthor := range commit.CoAuthors {
			accounts[coAuthor.Account] = true
		}
	}
	for _, push := range slices.Concat(r.Diff.Pushes, r.Pull.Pushes) {
		accounts[push.By] = true
	}
	var logins []string
	for who := range accounts {
		if who.Login != "" && r.dependent(who) != nil {
			logins = append(logins, who.Login)
		}
	}
	return logins
}

// finishedSigners lists those who have signed, and have no other missing kind of review to give.
func (r *reviewers) finishedSigners(verdict *gate.Verdict, missing []gate.Requirement) []string {
	signed := map[string][]gate.Kind{}
	for i := range verdict.Evidence {
		if record := &verdict.Evidence[i]; record.Source == gate.Attested && record.Counted() {
			login := strings.ToLower(record.Issuer)
			signed[login] = append(signed[login], record.Kind)
		}
	}
	var finished []string
	for login, kinds := range signed {
		canStillSign := func(each gate.Requirement) bool { return !slices.Contains(kinds, each.Kind) && r.mayMeet(each, login) }
		if !slices.ContainsFunc(missing, canStillSign) {
			finished = append(finished, login)
		}
	}
	return finished
}

// mayMeet is true unless the facts show that the person is not among those asked.
func (r *reviewers) mayMeet(requirement gate.Requirement, login string) bool {
	from := r.signersOf(requirement)
	if slices.Contains(from, fact.Admins) {
		permission, known := r.Reading.Access[login]
		return !known || permission == fact.AdminAccess
	}
	return len(from) == 0 || r.roster.Includes(from, login) != gate.No
}
