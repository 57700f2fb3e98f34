package gate

// Identity is an author or committer as a commit names them.
type Identity struct {
	Account
	Email string `json:"email,omitempty"`
}

// Commit is one commit of a change.
type Commit struct {
	SHA       SHA        `json:"sha"`
	Author    Identity   `json:"author"`
	CoAuthors []Identity `json:"co_authors,omitempty"`
	Committer Identity   `json:"committer"`
	// Verified is GitHub's word that the committer signed it.
	Verified bool `json:"verified,omitempty"`
	// ByGitHub is set when GitHub itself committed and signed it.
	ByGitHub bool `json:"by_github,omitempty"`
	// BranchUpdate marks a merge made by GitHub's "Update branch" button.
	BranchUpdate bool `json:"branch_update,omitempty"`
}

// Change is what policy conditions look at: a pull request, or a branch before it has one.
type Change struct {
	Repository string // owner/name
	Title      string
	Base       string
	Head       string
	Labels     []string
	// LabelledBy says who put on each label, by its name in lower case, as far as is known.
	LabelledBy map[string]Account
	Draft      bool
	Author     Account
	// Fork is set when Head is a branch of another repository, whose owner can give it any name.
	Fork bool

	// Files holds every changed path, a renamed file under both names.
	Files *Files
	// Deleted holds the files that are removed, or renamed to something else. It is nil if they are not known.
	Deleted *Files
	// FilesCapped is set when GitHub listed only some of the files.
	FilesCapped  bool
	ChangedLines int
	// Tests is what the listed files do to the tests, with any count from CI that has collapsed; nil if not known.
	Tests *TestChanges

	Commits []Commit
	// CommitsCapped is set when there are more commits than GitHub lists for a pull request.
	CommitsCapped bool

	// Agent is set when a coding agent opened the change, or wrote or co-authored a listed commit.
	Agent bool
	// AgentReported is set when a token reported on the mission. It can fire a policy, never exempt from one.
	AgentReported bool
	// AgentByOrganisation is set when only the organisation's list of agents makes Agent true.
	AgentByOrganisation bool

	Roster *Roster
}
