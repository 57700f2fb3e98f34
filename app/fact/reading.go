package fact

import (
	"cmp"
	"slices"
	"time"

	"github.com/madebook/madebook/gate"
)

// Questions are what a read of a commit must find out beyond what it always does.
type Questions struct {
	Pulls []PullQuestions
	Teams []gate.Principal
	// People are the lower-case logins whose teams matter.
	People []string
	// Access are the lower-case logins whose permission matters.
	Access []string
	// Accounts are the lower-case logins of which it matters whether they exist.
	Accounts []string
	// Writers asks for everyone with write access.
	Writers bool
	// Statuses is set when the commit is known to have some, so that they are read side by side.
	Statuses bool
	// Steps are the node ids of the check runs whose steps matter.
	Steps []string
	// StepResults are the node ids of the jobs of which it matters which steps ran.
	StepResults []string
	// Folders are to be listed in the commit, and on the base branch of each diff that is asked for.
	Folders []string
	// RecentCI and DisabledWorkflows each cost a call of their own. See Pipeline.
	RecentCI, DisabledWorkflows bool
	// Files are read in the same query, in case they are needed. Nothing depends on the answer.
	Files []Location
	// Queue is the base branch whose merge queue this commit is in.
	Queue string
}

// PullQuestions are the questions about one pull request.
type PullQuestions struct {
	Number int
	// Target is the branch whose CODEOWNERS is wanted, as far as is known.
	Target string
	// Reopened asks when it was last reopened.
	Reopened bool
	// Diff asks for its files and commits, and Patches for a digest of its patches too.
	Diff, Patches bool
	CodeOwners    bool
	// CheckRequired asks whether Target requires the check, and LabelledBy who put on each label.
	CheckRequired, LabelledBy bool
	// Commands asks for the reviews that ask for an override.
	Commands bool
	// BaseReports is the commit whose counts of tests are wanted, if any.
	BaseReports gate.SHA
}

// Add unites two sets of questions.
func (q *Questions) Add(more Questions) {
	q.Pulls = append(q.Pulls, more.Pulls...)
	q.Teams = union(q.Teams, more.Teams)
	q.People = union(q.People, more.People)
	q.Access = union(q.Access, more.Access)
	q.Steps = union(q.Steps, more.Steps)
	q.Accounts = union(q.Accounts, more.Accounts)
	q.StepResults = union(q.StepResults, more.StepResults)
	q.Folders = union(q.Folders, more.Folders)
	q.RecentCI = q.RecentCI || more.RecentCI
	q.DisabledWorkflows = q.DisabledWorkflows || more.DisabledWorkflows
	q.Files = append(q.Files, more.Files...)
	q.Writers = q.Writers || more.Writers
	q.Statuses = q.Statuses || more.Statuses
	q.Queue = cmp.Or(q.Queue, more.Queue)
}

func union[T ~string](a, b []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// Reading is what no webhook tells about a commit, as of its last read.
type Reading struct {
	CommittedAt Second `json:"committed_at"`
	// FirstSuiteAt is when the earliest check suite was opened on it; zero if none has been.
	FirstSuiteAt Second `json:"first_suite_at,omitempty"`
	// OwnSuiteLate is set when Madebook's suite dates from its own first write, not from the push.
	OwnSuiteLate bool `json:"own_suite_late,omitempty"`
	// PolicyFiles are the policy files as this commit has them.
	PolicyFiles []File                       `json:"policy_files,omitempty"`
	Pulls       map[int]PullReading          `json:"pulls,omitempty"`
	Teams       map[gate.Principal]gate.Team `json:"teams,omitempty"`
	Access      map[string]Permission        `json:"access,omitempty"`
	Writers     *Writers                     `json:"writers,omitempty"`
	// Accounts says of each login that was asked about whether it exists.
	Accounts map[string]bool `json:"accounts,omitempty"`
	// Queue lists the pull requests in a merge group, its own last.
	Queue    []Queued `json:"queue,omitempty"`
	Pipeline Pipeline `json:"pipeline,omitzero"`
	// Denied names the permissions for lack of which GitHub withheld something.
	Denied []string `json:"denied,omitempty"`
}

// Files lists every file that the reading names. The loader fetches their contents, and the purge keeps them.
func (r *Reading) Files() []File {
	files := slices.Clone(r.PolicyFiles)
	for _, pull := range r.Pulls {
		if pull.CodeOwners != nil && pull.CodeOwners.Blob != "" {
			files = append(files, *pull.CodeOwners)
		}
	}
	return files
}

// Writers are the people with write access to a repository.
type Writers struct {
	People []gate.Account `json:"people"`
	// Capped is set when there were too many collaborators to list.
	Capped bool `json:"capped,omitempty"`
}

// Queued is a pull request in a merge group, with the head that it was queued at.
type Queued struct {
	Number int      `json:"number"`
	Head   gate.SHA `json:"head"`
}

// PullReading is the part of a Reading about one pull request.
type PullReading struct {
	BaseRef string `json:"base_ref"`
	// Target is the branch whose rules apply: the base, or the base of its stack.
	Target        string `json:"target"`
	Protected     bool   `json:"protected,omitempty"`
	ForcePushedAt Second `json:"force_pushed_at,omitempty"`
	// ReopenedAt is known only where it was asked for.
	ReopenedAt Second `json:"reopened_at,omitempty"`
	Size       Size   `json:"size"`
	// BaseReports is nil unless it was asked for.
	BaseReports *BaseReports `json:"base_reports,omitempty"`
	// Reviewers holds the standing of each review's author, by the review's id.
	Reviewers map[int64]Permission `json:"reviewers,omitempty"`
	// CodeOwners is the base branch's file, if it was asked for; its Blob is empty where there is none.
	CodeOwners *File         `json:"code_owners,omitempty"`
	Issues     []Issue       `json:"issues,omitempty"`
	Manifests  PullManifests `json:"manifests,omitzero"`
	// RetargetedAt is when its base last changed.
	RetargetedAt Second          `json:"retargeted_at,omitempty"`
	Commands     []ListedCommand `json:"commands,omitempty"`
	// CheckRequired says whether Target requires Madebook's check, if that was asked.
	CheckRequired *bool `json:"check_required,omitempty"`
	// LabelledBy says who put on each label, by its name in lower case, if that was asked.
	LabelledBy map[string]gate.Account `json:"labelled_by,omitempty"`
}

// RequiresCheck reports whether Target is known to require Madebook's check.
func (p PullReading) RequiresCheck() bool { return p.CheckRequired != nil && *p.CheckRequired }

// Issue is an issue that a pull request closes.
type Issue struct {
	// Name is "#7", or "owner/name#7" in another repository.
	Name   string `json:"name"`
	NodeID string `json:"node_id"`
	Body   Body   `json:"body,omitzero"`
	// Secret is set when the issue is private and the pull request is not.
	Secret bool `json:"secret,omitempty"`
	// Hidden stands for any that GitHub does not show to the App. Nothing else is then known.
	Hidden bool `json:"hidden,omitempty"`
}

// Size is GitHub's own count of a pull request. When it changes under the same head, so has the diff.
type Size struct {
	Files   int `json:"files"`
	Lines   int `json:"lines"`
	Commits int `json:"commits"`
}

// DiffKey identifies a diff. Number is 0 for a branch without a pull request.
type DiffKey struct {
	Number  int      `json:"number"`
	Head    gate.SHA `json:"head"`
	BaseRef string   `json:"base_ref"`
}

// Diff is the files and commits between a base and a head.
type Diff struct {
	DiffKey
	Size Size `json:"size"`
	// Paths has a renamed file under both names.
	Paths       []string      `json:"paths"`
	PathsCapped bool          `json:"paths_capped,omitempty"`
	Commits     []gate.Commit `json:"commits"`
	// Deleted are the Paths that are removed, or renamed to something else. The first release did not set DeletedKnown.
	Deleted      []string `json:"deleted,omitempty"`
	DeletedKnown bool     `json:"deleted_known,omitempty"`
	// Changes says what became of each file. It is known only to the read that listed them.
	Changes []FileChange `json:"-"`
	// MergeBase is the commit that the files are compared with. It may be empty where no test or runner file changes.
	MergeBase gate.SHA `json:"merge_base,omitempty"`
	// Tests is nil only in a diff that the first release stored.
	Tests *gate.TestChanges `json:"tests,omitempty"`
	// Submodules are the Paths that are submodules.
	Submodules []string `json:"submodules,omitempty"`
	// Pushes brought the Commits. PushesKnown is set once another read would show no more of them.
	Pushes      []Push `json:"pushes,omitempty"`
	PushesKnown bool   `json:"pushes_known,omitempty"`
	// Patches is a digest of the whole diff, where it was asked for and could be had.
	Patches      string `json:"patches,omitempty"`
	PatchesAsked bool   `json:"patches_asked,omitempty"`
	// FilePatches has a digest of the change to each of Paths, where Patches is set.
	FilePatches []string `json:"file_patches,omitempty"`
	// ArrivedAt is when Head became the head.
	ArrivedAt Second `json:"arrived_at,omitempty"`
}

// ChangedSince lists the paths whose change is not what it was in an earlier diff, those in only one of the two included.
// The second result is false if that cannot be told.
func (d *Diff) ChangedSince(earlier *Diff) ([]string, bool) {
	if d.Patches != "" && d.Patches == earlier.Patches {
		return nil, true
	}
	if len(d.FilePatches) == 0 || len(earlier.FilePatches) == 0 {
		return nil, false
	}
	before, after := earlier.patchesByPath(), d.patchesByPath()
	return slices.DeleteFunc(slices.Concat(d.Paths, earlier.Paths), func(path string) bool { return before[path] == after[path] }), true
}

// patchesByPath allows for a path that is listed twice, as one file's old name and another's new one.
func (d *Diff) patchesByPath() map[string]string {
	patches := make(map[string]string, len(d.Paths))
	for i, path := range d.Paths {
		patches[path] += d.FilePatches[i]
	}
	return patches
}

// Arrival is the latest moment at which the commit can have become a pull request's head.
func (r *Reading) Arrival(number int) Second {
	if arrival := max(r.FirstSuiteAt, r.Pulls[number].ForcePushedAt); arrival != 0 {
		return arrival
	}
	return r.CommittedAt
}

// OwnRun is one of Madebook's own check runs, as GitHub has it.
type OwnRun struct {
	ID         int64
	Conclusion Conclusion
	// Stamp is the run's external id.
	Stamp       string
	CompletedAt Second
}

// Snapshot is the whole answer to one read of a commit.
type Snapshot struct {
	// ReadAt is when the read began.
	ReadAt   time.Time
	Repo     Repo
	Policies Policies
	Reading  Reading
	// OwnSuiteAt is when Madebook's own suite was opened; Reading.FirstSuiteAt leaves it out.
	OwnSuiteAt Second
	// Own holds the newest of Madebook's runs of each name.
	Own   map[string]OwnRun
	CI    CI
	Pulls []PullSnapshot
	// Files are those of Questions.Files that GitHub showed.
	Files map[Location]Content
	// Withheld names the GraphQL fields that GitHub refused, and that the read did without.
	Withheld []string
	// Missing are the pull requests asked about that GitHub does not have.
	Missing []int
	// Listing answers Questions.Folders. It is not stored.
	Listing Listing
}

// PullSnapshot is the part of a Snapshot about one pull request, which may have moved to another head.
type PullSnapshot struct {
	Pull    Pull
	Reviews []Review
	Clauses []gate.Clause
	Diff    *Diff
	// BaseCommit is the commit of the base branch that GitHub last merged it with, for its CI.
	BaseCommit gate.SHA
	// Fingerprint is what the sweep will see for as long as nothing changes.
	Fingerprint Fingerprint
}

// Fingerprint is a digest of how a pull request looks from outside.
type Fingerprint struct {
	// Others is of everything but Madebook's own checks, and Own of those.
	Others string `db:"fingerprint"`
	Own    string `db:"own_fingerprint"`
}

// ListedPull is what the sweep sees of an open pull request.
type ListedPull struct {
	Number      int
	Head        gate.SHA
	Fingerprint Fingerprint
	// Passing is set when Madebook's own checks there would let a merge through.
	Passing bool
	// Group is its merge group's commit, if it is in a queue.
	Group gate.SHA
	// BaseRef is the branch that such a queue merges into: its base, or that of its stack.
	BaseRef string
}
