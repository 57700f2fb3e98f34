// Package pipeline reads a repository's CI definitions: what each job really does, and which jobs a change
// must start. It is pure, and runs nothing.
package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/madebook/madebook/pipeline/command"
	"github.com/madebook/madebook/pipeline/expr"
)

// WorkflowFolder is where GitHub looks for workflows.
const WorkflowFolder = ".github/workflows"

// Limits. Past one, names decide for the workflow or the step in question.
const (
	MaxFileBytes = 512 << 10
	MaxWorkflows = 300
	// MaxFiles counts every path that is asked for, whether or not it exists.
	MaxFiles = 1000
	// MaxLegs is GitHub's own limit on a matrix.
	MaxLegs = 256
	// MaxCallDepth is GitHub's own limit on reusable workflows, and on composite actions, inside one another.
	MaxCallDepth = 10
	// MaxPatterns counts those in all branch and path filters. A filter past it may or may not admit a change.
	MaxPatterns = 3000
	// maxWork bounds the steps and commands that are looked at for one workflow, and maxTotalWork for all.
	maxWork      = 250_000
	maxTotalWork = 600_000
)

// Tree is a repository's files at one commit. Paths are from its top, with slashes.
//
// An error that is fs.ErrNotExist says that nothing usable is there. Any other says that it is not at hand: the
// analysis goes on, asks for all else that it can, and is not Complete.
type Tree interface {
	Read(path string) ([]byte, error)
	// List names the files in a folder. Only WorkflowFolder is listed.
	List(folder string) ([]string, error)
}

// Analysis is what a repository's CI definitions say. It is immutable, and safe for concurrent use.
// A nil Analysis has no definitions.
type Analysis struct {
	// Workflows are in order of their paths.
	Workflows []*Workflow
	// Services are the other CI services that have a definition in the repository.
	Services []Service
	// Complete is false if the tree did not have everything at hand. Fetch what it was asked for, and analyse again.
	Complete bool

	asked    map[string]bool
	unlisted bool
	// namedRepository and namedOwner are what the definitions call the repository, if anything.
	namedRepository, namedOwner string
}

// Workflow is one file in WorkflowFolder.
type Workflow struct {
	Path string
	// Name is as GitHub shows it, which is the path if the file gives none.
	Name string
	// Problem says why the file is not understood, as in "it is not valid YAML". Such a workflow has no jobs.
	Problem string

	triggers map[string]trigger
	// jobs are by event, since expressions depend on it. All events that are not about a change share otherEvents.
	jobs map[string]*jobList
}

// Analyse reads the definitions in a tree.
func Analyse(tree Tree) *Analysis {
	a := newAnalyser(tree)
	a.result.Services = a.findServices()
	names, err := tree.List(WorkflowFolder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		a.result.Complete, a.result.unlisted = false, true
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		file := path.Join(WorkflowFolder, name)
		switch {
		case !IsWorkflow(file):
		case len(a.result.Workflows) < MaxWorkflows:
			a.result.Workflows = append(a.result.Workflows, a.workflow(file))
		default:
			problem := fmt.Sprintf("there are more than %d workflows", MaxWorkflows)
			a.result.Workflows = append(a.result.Workflows, &Workflow{Path: file, Name: file, Problem: problem})
		}
	}
	return a.result
}

// IsWorkflow reports whether GitHub takes the file at this path for a workflow.
func IsWorkflow(file string) bool {
	return path.Dir(file) == WorkflowFolder && slices.Contains([]string{".yml", ".yaml"}, path.Ext(file))
}

// Understood reports whether there are definitions, and every workflow among them was read.
// Whether they explain the CI that has been seen lately is for the caller to add.
func (a *Analysis) Understood() bool {
	if a == nil || a.unlisted || len(a.Workflows)+len(a.Services) == 0 {
		return false
	}
	return !slices.ContainsFunc(a.Workflows, func(w *Workflow) bool { return w.Problem != "" })
}

// DependsOn reports whether adding, changing or removing the file could change the analysis.
func (a *Analysis) DependsOn(file string) bool {
	if IsWorkflow(file) {
		return true
	}
	return a != nil && a.asked[file]
}

// Files lists the paths that were asked for, whether or not they exist.
func (a *Analysis) Files() []string { return slices.Sorted(maps.Keys(a.asked)) }

// analyser holds what is needed only while analysing.
type analyser struct {
	tree      Tree
	result    *Analysis
	commands  *command.Reader
	files     map[string]file
	documents map[string]document
	templates map[string]*expr.Template
	followed  map[string][]command.Run
	// workLimit is the value of commands.Work at which the workflow in hand is given up.
	workLimit int
	patterns  int
}

type file struct {
	text []byte
	err  error
}

type document struct {
	value expr.Value
	err   error
}

func newAnalyser(tree Tree) *analyser {
	a := &analyser{
		tree: tree, result: &Analysis{Complete: true, asked: map[string]bool{}}, files: map[string]file{},
		documents: map[string]document{}, templates: map[string]*expr.Template{}, followed: map[string][]command.Run{},
	}
	a.commands = command.NewReader(func(name string) ([]byte, bool) {
		text, err := a.read(name)
		return text, err == nil
	})
	return a
}

var errTooLarge = fmt.Errorf("it is larger than %d KiB", MaxFileBytes>>10)

func (a *analyser) read(name string) ([]byte, error) {
	if known, asked := a.files[name]; asked {
		return known.text, known.err
	}
	if !fs.ValidPath(name) || strings.Contains(name, "node_modules/") {
		return nil, fs.ErrNotExist
	}
	if len(a.files) >= MaxFiles {
		return nil, fmt.Errorf("the definitions refer to more than %d files", MaxFiles)
	}
	text, err := a.tree.Read(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		a.result.Complete, err = false, errors.New("it could not be read")
	case len(text) > MaxFileBytes:
		text, err = nil, errTooLarge
	}
	a.files[name], a.result.asked[name] = file{text, err}, true
	return text, err
}

func (a *analyser) document(name string) (expr.Value, error) {
	parsed, known := a.documents[name]
	if !known {
		var text []byte
		if text, parsed.err = a.read(name); parsed.err == nil {
			parsed.value, parsed.err = expr.ParseYAML(text)
		}
		a.documents[name] = parsed
	}
	return parsed.value, parsed.err
}

// spend counts work, and reports whether the limits allow it.
func (a *analyser) spend(amount int) bool {
	a.commands.Work += amount
	return a.commands.Work <= a.workLimit
}

func (a *analyser) template(text string) *expr.Template {
	template := a.templates[text]
	if template == nil {
		template = expr.Parse(text)
		a.templates[text] = template
	}
	return template
}

// evaluate works out the expressions in a value of a document, at any depth.
func (a *analyser) evaluate(value expr.Value, scope *expr.Scope) expr.Value {
	switch {
	case value.IsObject():
		fields := value.Fields()
		for i := range fields {
			fields[i].Value = a.evaluate(fields[i].Value, scope)
		}
		return expr.Object(fields...)
	case value.IsList():
		items := slices.Clone(value.Items())
		for i := range items {
			items[i] = a.evaluate(items[i], scope)
		}
		return expr.List(items...)
	case !a.spend(1 + len(value.Text())/256):
		return expr.Unknown()
	case strings.Contains(value.Text(), "${{"):
		return a.value(a.template(value.Text()), scope)
	default:
		return value
	}
}

func (a *analyser) value(template *expr.Template, scope *expr.Scope) expr.Value {
	if !a.spend(0) {
		return expr.Unknown()
	}
	value := template.Value(scope)
	a.spend(scope.Cost / 128)
	return value
}

// condition parses an "if". It is nil if there is none.
func (a *analyser) condition(value expr.Value) *expr.Template {
	text := strings.TrimSpace(value.Text())
	if text == "" {
		return nil
	}
	if !strings.Contains(text, "${{") {
		text = "${{" + text + "}}"
	}
	a.spend(len(text) / 256)
	return a.template(text)
}
