package fact

import (
	"slices"
	"strings"
)

// Reviewers says whose review a mission waits for. The zero value is anyone with write access.
type Reviewers struct {
	// Asked holds logins, teams and Admins. Empty is anyone with write access.
	Asked NameList
	// Excluded holds the logins of those who are not independent, or who have signed all that they can.
	Excluded NameList
}

// Admins stands for the repository's admins in Reviewers.Asked. No login or team has such a name.
const Admins = "*admins"

// MaxNameList keeps two lists within the size of a PostgreSQL index row.
const MaxNameList = 1000

// NameList is a set of lower-case names, with a space on both sides of each so that SQL can search it.
type NameList string

// NewNameList sorts the names, and leaves out those that would pass MaxNameList bytes.
func NewNameList(names ...string) (list NameList, whole bool) {
	if len(names) == 0 {
		return "", true
	}
	lower := strings.Fields(strings.ToLower(strings.Join(names, " ")))
	slices.Sort(lower)
	text := " " + strings.Join(slices.Compact(lower), " ") + " "
	if len(text) > MaxNameList {
		return NameList(text[:strings.LastIndex(text[:MaxNameList], " ")+1]), false
	}
	return NameList(text), true
}

// Names lists the names.
func (l NameList) Names() []string { return strings.Fields(string(l)) }
