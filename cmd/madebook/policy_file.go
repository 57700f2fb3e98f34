package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

// autoLayer has a policy's layer worked out from its path and its keys.
const autoLayer gate.Layer = "auto"

// localPolicy is a policy file on this machine.
type localPolicy struct {
	layer    gate.Layer
	parsed   *config.File
	problems []gate.Problem
}

// readPolicy reads a file as the layer that it fits best, of those that it may be.
func readPolicy(path string, layer gate.Layer, stdin io.Reader) (best localPolicy, err error) {
	text, err := readYAML(path, stdin)
	if err != nil {
		return best, err
	}
	for i, layer := range layersToTry(path, layer) {
		if parsed, problems := config.Parse(path, text, layer); i == 0 || len(problems) < len(best.problems) {
			best = localPolicy{layer, parsed, problems}
		}
	}
	return best, nil
}

// readValidPolicy is readPolicy for the --policy flag, which cannot use a file with problems.
func readValidPolicy(path string, layer gate.Layer, stdin io.Reader) (localPolicy, error) {
	policy, err := readPolicy(path, layer, stdin)
	switch {
	case err != nil:
		return policy, fmt.Errorf("--policy: %w", err)
	case len(policy.problems) > 0:
		return policy, fmt.Errorf("%s Run madebook validate on it to see every problem", describeProblem(policy.problems[0]))
	default:
		return policy, nil
	}
}

func describeProblem(p gate.Problem) string {
	return strings.TrimSpace(fmt.Sprintf("%s:%d:%d: %s %s", p.File, p.Line, p.Column, p.Message, p.Suggestion))
}

// layersToTry knows a repository's file by its .github folder, unless that
// folder is itself a checkout: the organisation's. A draft elsewhere may be either.
func layersToTry(path string, asked gate.Layer) []gate.Layer {
	folder, err := filepath.Abs(filepath.Dir(path))
	switch {
	case asked != autoLayer:
		return []gate.Layer{asked}
	case err == nil && isCheckout(folder) && slices.Contains(config.OrganisationPaths, filepath.Base(path)):
		return []gate.Layer{gate.Organisation}
	case err == nil && !isCheckout(folder) && filepath.Base(folder) == ".github":
		return []gate.Layer{gate.Repository}
	default:
		return []gate.Layer{gate.Repository, gate.Organisation}
	}
}

// readYAML reads a policy just far enough for its parser to see that it is too large.
func readYAML(path string, stdin io.Reader) ([]byte, error) {
	source, err := openInput(path, stdin)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return io.ReadAll(io.LimitReader(source, config.MaxFileBytes+1))
}
