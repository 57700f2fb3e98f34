package pipeline

import (
	"slices"
	"testing"
)

func TestAJobWhoseNameHasAnExpressionIsShownByItsKey(t *testing.T) {
	t.Parallel()
	var got []string
	for _, job := range withJobs(`
  unit: {name: "${{ matrix.os }} | 1.${{ matrix.go }}.x", strategy: {matrix: {os: [a, b], go: [1]}}, steps: [{run: go test}]}
  style: {name: Lint, strategy: {matrix: {os: [a, b]}}, steps: [{run: go vet}]}
`).Overview("", "", nil) {
		got = append(got, job.Title)
	}
	if want := []string{"CI / unit", "CI / Lint"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
