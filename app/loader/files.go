package loader

import (
	"context"
	"errors"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/safe"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// errNoBlob means that a file's content is not stored; the next read fetches it.
var errNoBlob = errors.New("a file has not been fetched")

// parsedFiles parses each stored file of one kind once. A file is named by its blob, so no entry can be stale.
type parsedFiles[T any] struct {
	cache *lru.Cache[fact.File, T]
	parse func(path string, content []byte) T
}

func newParsedFiles[T any](parse func(path string, content []byte) T) parsedFiles[T] {
	return parsedFiles[T]{newCache[fact.File, T](cachedFiles), parse}
}

func (p parsedFiles[T]) get(ctx context.Context, l *Loader, file fact.File) (T, error) {
	return cached(p.cache, file, func() (parsed T, err error) {
		content, err := l.blob(ctx, file.Blob)
		if err != nil {
			return parsed, err
		}
		return p.parse(file.Path, content), nil
	})
}

func (p parsedFiles[T]) all(ctx context.Context, l *Loader, files []fact.File) (parsed []T, err error) {
	parsed = make([]T, len(files))
	for i, file := range files {
		if parsed[i], err = p.get(ctx, l, file); err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

func (l *Loader) blob(ctx context.Context, sha gate.SHA) ([]byte, error) {
	content, err := l.store.Blob(ctx, sha)
	if errors.Is(err, store.ErrNotFound) {
		l.storedBlobs.Remove(sha)
		return nil, errNoBlob
	} else if err == nil {
		l.storedBlobs.Add(sha, struct{}{})
	}
	return content, err
}

// download stores the content of each file that is not stored yet.
func (l *Loader) download(ctx context.Context, client *githost.Client, repo fact.Repo, files []fact.File) error {
	group, ctx := safe.NewGroup(ctx)
	asked := map[gate.SHA]bool{}
	for _, file := range files {
		if _, stored := l.storedBlobs.Get(file.Blob); stored || asked[file.Blob] {
			continue
		}
		asked[file.Blob] = true
		group.Go(func() error {
			if _, err := l.blob(ctx, file.Blob); !errors.Is(err, errNoBlob) {
				return err
			}
			content, err := client.Blob(ctx, repo, file)
			if err != nil {
				return err
			}
			return l.store.SaveBlob(ctx, file.Blob, content)
		})
	}
	return group.Wait()
}
