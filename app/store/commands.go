package store

import (
	"fmt"

	"github.com/madebook/madebook/app/fact"
)

// addCommand stores a review's request for an override, or the fact that its text was edited into one.
func (t *tx) addCommand(repo fact.Repo, number int, entry fact.Entry) error {
	pull, err := t.pull(repo.ID, number)
	if err != nil {
		return err
	}
	mission, err := t.pullMission(repo.ID, number)
	if err != nil {
		return ignoreNotFound(err)
	}
	command := *entry.Command
	command.Tenure = pull.Tenure
	entry.Command, entry.At = &command, t.now.UTC()
	_, err = t.addEntry(mission, repo.Installation, entry, fmt.Sprint("command ", command.Review, command.Edited))
	return err
}
