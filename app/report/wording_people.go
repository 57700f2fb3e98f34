package report

import "github.com/madebook/madebook/gate"

const askObjector = "Ask <name> to approve, or have the review dismissed."

var peopleWordings = wordings{
	gate.StillListedInTeam: {
		text: "GitHub announced that <name> left <people>, so they do not count as a member, " +
			"though it still listed them afterwards. " +
			"If they are one, for example through a child team, press Re-check.",
	},
	gate.AccountDeleted: {text: "The account no longer exists."},
	gate.AccountIsBot:   {text: "A bot cannot attest."},
	gate.AccountIsAgent: {
		text:   "The policy lists this account as a coding agent.",
		toThem: "The policy lists your account as a coding agent.",
	},
	gate.NoWriteAccess:     {text: "They do not have write access.", toThem: "You do not have write access."},
	gate.OpenedPullRequest: {text: "They opened the pull request.", toThem: "You opened the pull request."},
	gate.WroteCommit:       {text: "They wrote or committed <commit>.", toThem: "You wrote or committed <commit>."},
	gate.PushedCommit:      {text: "They pushed <commit>.", toThem: "You pushed <commit>."},
	gate.CommitListStale: {
		text: "GitHub's list of commits lacks the latest, so it does not show who wrote the change. " +
			"Press Re-check, or push again.",
	},
	gate.DirectedAgent: {text: "The agent worked on their behalf.", toThem: "The agent worked on your behalf."},
	gate.TooManyCommits: {
		text:   "There are too many commits to tell whether they wrote one. Split the pull request.",
		toThem: "There are too many commits to tell whether you wrote one. Split the pull request.",
	},
	gate.SecurityNeedsAdmin:   {text: "Only a repository admin can sign a security review here."},
	gate.SecurityNeedsListed:  {text: "Only <people> can sign a security review here."},
	gate.NobodyMayOverride:    {text: "The policy lets nobody override the gate."},
	gate.OverrideNeedsListed:  {text: "Only <people> can override the gate."},
	gate.AuthorMayNotOverride: {text: "The policy does not let the author override the gate (override.allow_author)."},

	gate.ReviewDismissed:        {text: "The review was dismissed."},
	gate.LaterRequestedChanges:  {text: "They have since requested changes."},
	gate.LaterReviewDismissed:   {text: "Their later review was dismissed, and an earlier approval does not come back."},
	gate.LaterObjected:          {text: "They have since requested changes, or had a review dismissed."},
	gate.ReviewedAgain:          {text: "They reviewed again."},
	gate.AttestedAgain:          {text: "They attested again."},
	gate.AttestationWithdrawn:   {text: "They withdrew it."},
	gate.RestoredFromBackup:     {text: "Madebook was restored from a backup, so they must attest again."},
	gate.GivenBeforePush:        {text: "It was given on <commit>, before the last push."},
	gate.PerhapsGivenBeforePush: {text: "It may have been given before the last push. Approve again."},
	gate.BaseChanged: {text: "The base branch has changed since, " +
		"which brings in commits that they did not see."},
	gate.ReviewUnconfirmed: {text: "GitHub has not confirmed it yet."},
	gate.CarriedOver:       {text: "Carried over from <commit>: the diff is exactly the same."},

	gate.TooFewSigned:   {text: "<count> of <total> people have signed."},
	gate.SignerNotAsked: {text: "A review from <names> does not meet this: they are not <among>."},
	gate.TooFewCanSign:  {text: "Too few of the people named can sign. <cause>"},
	gate.CannotApprove:  {text: "<people> cannot approve it. <cause>"},
	gate.OwnerIsAddress: {text: "Madebook cannot tell whose address <people> is: use their login in CODEOWNERS."},
	gate.NoSecurityReviewers: {
		text: "The policy lists nobody in reviews.security, so an independent repository admin must attest it explicitly.",
	},
	gate.MustAlsoBeSecurity:   {text: "They must also be <people>."},
	gate.UnusableTeamInPolicy: {text: "<cause> Wherever the policy names it, that counts against the change."},
	gate.AnyReviewerStandsIn: {text: "The base branch has no usable CODEOWNERS file, " +
		"so any independent review stands in."},
	gate.NoOwnerCanApprove: {
		text: "The owner (<people>) opened this pull request or has no write access, so any independent review stands in.",
	},
	gate.OwnerMayBeMissing: {
		text: "CODEOWNERS needs repair, and gives some of these files no owner, so any independent review stands in.",
	},

	gate.HelpRequested: {text: "The agent <name> asks for help: <cause>"},

	// Once the author has pushed since the request, the next move is the reviewer's.
	gate.ChangesRequestedHere: {text: "<name> requested changes.",
		remedy: "Make the changes and push. " + askObjector, actor: Author},
	gate.ChangesRequestedEarlier: {text: "<name> requested changes.", remedy: askObjector, actor: Person},
}
