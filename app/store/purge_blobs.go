package store

import (
	"context"
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// blobsFor is how long a file is kept after it was last known to be in use. Looking for uses reads every reading, so it is done seldom.
const blobsFor = 7 * 24 * time.Hour

// blobs deletes the files that no policy, earlier policy or stored reading names.
func (p *purge) blobs(ctx context.Context) error {
	var old []gate.SHA
	if err := p.read(ctx).list(&old, `SELECT sha FROM blobs WHERE seen_at < ?`,
		p.now().Add(-blobsFor).UnixMilli()); err != nil || len(old) == 0 {
		return err
	}
	used, err := p.usedBlobs(ctx)
	if err != nil {
		return err
	}
	// Renewing all that are in use, and not only the old ones, has them come due together.
	for sha := range used {
		old = append(old, sha)
	}
	slices.Sort(old)
	return inTurns(ctx, p, 0, slices.Compact(old), func(t *tx, sha gate.SHA) (Purged, error) {
		if used[sha] {
			return Purged{}, t.do(`UPDATE blobs SET seen_at = ? WHERE sha = ?`, t.millis(), sha)
		}
		// A policy may have gone back to it since the look.
		named := `%"` + string(sha) + `"%`
		rows, err := t.exec(`DELETE FROM blobs WHERE sha = ? AND NOT EXISTS (SELECT 1 FROM repos WHERE policy LIKE ?)
			AND NOT EXISTS (SELECT 1 FROM installations WHERE policy LIKE ?)`, sha, named, named)
		return Purged{Rows: rows}, err
	})
}

func (p *purge) usedBlobs(ctx context.Context) (map[gate.SHA]bool, error) {
	used := map[gate.SHA]bool{}
	use := func(files ...fact.File) {
		for _, file := range files {
			used[file.Blob] = true
		}
	}
	sources, err := listJSON[fact.PolicySource](p.read(ctx), `SELECT policy FROM repos UNION ALL SELECT policy FROM installations`)
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		use(slices.Concat(source.Files, source.Earlier, []fact.File{{Blob: source.CodeOwners}})...)
	}
	var last struct {
		Repo fact.RepoID
		SHA  gate.SHA
	}
	for ctx.Err() == nil {
		var rows []struct {
			Repo fact.RepoID `db:"repo_id"`
			SHA  gate.SHA    `db:"sha"`
			Data string      `db:"data"`
		}
		if err := p.read(ctx).list(&rows, `SELECT repo_id, sha, data FROM readings
			WHERE (repo_id, sha) > (?, ?) ORDER BY repo_id, sha LIMIT ?`,
			last.Repo, last.SHA, purgePage); err != nil || len(rows) == 0 {
			return used, err
		}
		for _, row := range rows {
			var reading fact.Reading
			if err := decode(row.Data, &reading); err != nil {
				return nil, err
			}
			use(reading.Files()...)
			for _, id := range reading.Manifests() {
				if err := p.useManifest(ctx, id, used); err != nil {
					return nil, err
				}
			}
			last.Repo, last.SHA = row.Repo, row.SHA
		}
	}
	return nil, ctx.Err()
}

// useManifest marks a manifest of CI definitions as used, with the files that it names.
func (p *purge) useManifest(ctx context.Context, id gate.SHA, used map[gate.SHA]bool) error {
	if id == "" || used[id] {
		return nil
	}
	used[id] = true
	text, err := p.Blob(ctx, id)
	if err != nil {
		return ignoreNotFound(err)
	}
	var manifest fact.Manifest
	err = decode(string(text), &manifest)
	for _, blob := range manifest.Files {
		used[blob] = true
	}
	return err
}
