package fact

import "github.com/madebook/madebook/gate"

// FileChange is one changed file. Before is empty for a new file, and After for a deleted one.
type FileChange struct {
	Before, After string
}

// TestReport is a check run whose title may count tests.
type TestReport struct {
	Name  string `json:"name"`
	Title string `json:"title"`
}

// BaseReports are the check runs that count tests on the commit that a pull request is compared with.
type BaseReports struct {
	Commit  gate.SHA     `json:"commit"`
	Reports []TestReport `json:"reports,omitempty"`
}
