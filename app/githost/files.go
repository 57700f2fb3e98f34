package githost

import (
	"fmt"
	"strconv"

	"github.com/madebook/madebook/app/fact"
)

func (r *read) askFiles(q *query) {
	fields := ""
	for i, file := range r.questions.Files {
		alias := "file" + strconv.Itoa(i)
		expression := q.with(alias, "String!", string(file.Commit)+":"+file.Path)
		fields += " " + alias + ":object(expression:" + expression + ")" + blobFields
	}
	if fields != "" {
		q.askRepo("files", r.repo, fields)
	}
}

// readFiles keeps the files that GitHub shows. That it shows none at a path proves nothing, as it may lack the commit.
func (r *read) readFiles(result *answer) error {
	if len(r.questions.Files) == 0 {
		return nil
	}
	answers := field[objects](result, "files")
	r.snapshot.Files = map[fact.Location]fact.Content{}
	for i, file := range r.questions.Files {
		node, err := answers.object("file" + strconv.Itoa(i))
		if err != nil {
			return fmt.Errorf("decoding %s: %w", file.Path, err)
		}
		if node.OID != "" {
			r.snapshot.Files[file] = node.content()
		}
	}
	return nil
}
