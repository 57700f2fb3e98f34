package safe_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/safe"
)

func TestAPanicInAGroupIsItsErrorAndStopsTheRest(t *testing.T) {
	t.Parallel()
	group, ctx := safe.NewGroup(t.Context())
	group.Go(func() error {
		<-ctx.Done()
		return ctx.Err()
	})
	group.Go(func() error { panic("a bug") })
	if err := group.Wait(); !errors.Is(err, safe.ErrPanic) || !strings.Contains(err.Error(), "safe_test.go") {
		t.Errorf("want the panic with its stack, got %v", err)
	}
}
