package store

import (
	"context"

	"github.com/madebook/madebook/app/queue"
)

// Activity differs from before whenever work has been asked for, or done. The zero value is that of no row.
type Activity struct {
	Requests   int64 `db:"wanted"`
	FinishedAt int64 `db:"finished_at"`
}

// Activities reads the activity of many rows of work in one query, whichever replica is doing it.
func (s *Store) Activities(ctx context.Context, keys []queue.Key) (map[queue.Key]Activity, error) {
	type wanted struct {
		Repo int64  `json:"r"`
		Name string `json:"n"`
	}
	list := make([]wanted, len(keys))
	for i, key := range keys {
		list[i] = wanted{int64(key.Repo), key.Name}
	}
	read := s.read(ctx)
	// CROSS JOIN tells SQLite to look each key up, and not to scan the table.
	source := `json_each(?) k CROSS JOIN work w ON w.repo_id = k.value ->> 'r' AND w.name = k.value ->> 'n'`
	if read.postgres {
		source = `json_to_recordset(CAST(? AS JSON)) AS k (r BIGINT, n TEXT) JOIN work w ON w.repo_id = k.r AND w.name = k.n`
	}
	var rows []struct {
		queue.Key
		Activity
	}
	err := read.list(&rows, `SELECT w.repo_id, w.name, w.wanted, w.finished_at FROM `+source, encode(list))
	found := make(map[queue.Key]Activity, len(rows))
	for _, row := range rows {
		found[row.Key] = row.Activity
	}
	return found, err
}
