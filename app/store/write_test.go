package store

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/madebook/madebook/app/safe"
)

func TestAPanicInABatchedWriteFailsOnlyItself(t *testing.T) {
	t.Parallel()
	s, err := Open(t.Context(), "sqlite:"+filepath.Join(t.TempDir(), "madebook.db"), time.Now)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	set := func(name string) func(*tx) error {
		return func(t *tx) error { return t.do(`INSERT INTO settings (name, value) VALUES (?, '')`, name) }
	}
	// These two wait together for whoever writes next.
	buggy := &queued{change: func(*tx) error { panic("a bug") }, done: make(chan error, 1)}
	neighbour := &queued{change: set("neighbour"), done: make(chan error, 1)}
	s.sqlite.batcher.waiting = []*queued{neighbour, buggy}

	if err := errors.Join(s.write(t.Context(), 0, set("with")), <-neighbour.done, s.write(t.Context(), 0, set("after"))); err != nil {
		t.Errorf("the other writes: %v", err)
	}
	if err := <-buggy.done; !errors.Is(err, safe.ErrPanic) {
		t.Errorf("the write that panicked: %v", err)
	}
}
