// Package command follows a shell script to the tools that it runs: through wrappers, Makefiles, package
// scripts, other task runners and the repository's own scripts. It runs nothing.
package command

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/pipeline/expr"
)

// Workspace is where a job's files are taken to be.
const Workspace = "/workspace"

// Limits on following one script. What lies past them is unknown.
const (
	// MaxDepth counts scripts, tasks, functions and wrappers inside one another.
	MaxDepth = 24
	// MaxCommands counts every statement and variable that is looked at.
	MaxCommands = 20_000
	// MaxScriptBytes bounds one shell script, since its parser recurses.
	MaxScriptBytes = 64 << 10
	// bytesPerCommand is how much text counts as one command.
	bytesPerCommand = 64
	// maxArgs cuts a command's arguments.
	maxArgs = 500
)

// Files gives the text of a file, by its path from the top of the repository, or false if it cannot.
type Files func(path string) ([]byte, bool)

// Reader follows scripts in one repository, and remembers what it has parsed. It is not safe for concurrent use.
type Reader struct {
	files  Files
	parsed map[parsedKey]any
	hints  map[string]classify.Hint
	// Work counts what all scripts so far have used of MaxCommands, so that a caller can bound the total.
	Work int

	// The rest is about the script in hand.
	checkout string
	runs     []Run
	limit    int
	// started holds the tasks in progress, to stop one that calls itself.
	started map[string]bool
}

// NewReader makes a reader of these files.
func NewReader(files Files) *Reader {
	return &Reader{files: files, parsed: map[parsedKey]any{}, hints: map[string]classify.Hint{}, started: map[string]bool{}}
}

// Script is the text of a step, and its surroundings.
type Script struct {
	Text string
	// Shell is as a workflow gives it. The default is bash, without pipefail.
	Shell string
	// Dir is the working folder, and Checkout the one that holds the repository. Both are within the workspace.
	Dir, Checkout string
	Env           map[string]string
}

// Follow lists what a script runs.
func (r *Reader) Follow(script Script) []Run {
	f := r.begin(script)
	shell := strings.Fields(script.Shell)
	switch {
	case len(shell) == 0:
		f.errexit = true
	case len(shell) == 1:
		f.errexit, f.pipefail = true, shell[0] == "bash"
	default:
		f.setOptions(shell[1:])
	}
	switch program := programName(append(shell, "bash")[0]); program {
	case "pwsh", "powershell", "cmd":
		r.windowsScript(f, script.Text, true)
	case "python", "node", "ruby", "perl", "rscript", "julia", "php":
		r.unknown(f, []string{program, script.Text})
	default:
		if !strings.HasSuffix(program, "sh") {
			// A shell such as "msys2 {0}" or "nix develop -c bash {0}" sets its options out of sight.
			f.errexit, f.pipefail = true, true
		}
		r.shell(f, script.Text)
	}
	return r.runs
}

func (r *Reader) begin(script Script) *frame {
	r.runs, r.limit, r.checkout = nil, r.Work+MaxCommands, resolve(Workspace, script.Checkout)
	f := &frame{work: &r.Work, shellState: &shellState{dir: resolve(Workspace, script.Dir), vars: map[string]string{
		"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": Workspace,
	}}}
	maps.Copy(f.vars, script.Env)
	return f
}

// frame is where a command stands. It is copied to say something of one command only.
type frame struct {
	*shellState
	flaw  Flaw
	via   []string
	depth int
	// work is the reader's, since copying the variables is work too.
	work *int
}

// process is the frame of a new process, which inherits the folder and the variables.
func (f *frame) process() *frame {
	child := *f
	*f.work += len(f.vars) / 16
	child.shellState = &shellState{dir: f.dir, vars: maps.Clone(f.vars), mayHavePassed: f.mayHavePassed}
	child.depth++
	return &child
}

// in is the frame of a new process in another folder.
func (f *frame) in(dir string) *frame {
	child := f.process()
	child.dir = resolve(f.dir, dir)
	return child
}

func (f *frame) flawed(flaw Flaw) *frame {
	child := *f
	child.flaw = cmp.Or(f.flaw, flaw)
	return &child
}

// spend counts work, and reports whether the limits allow it.
func (r *Reader) spend(f *frame, amount int) bool {
	r.Work += amount
	return r.Work <= r.limit && f.depth <= MaxDepth
}

// spendOn is spend for reading a text.
func (r *Reader) spendOn(f *frame, text string) bool { return r.spend(f, 1+len(text)/bytesPerCommand) }

func (r *Reader) add(f *frame, args []string, run Run) {
	run.Args, run.Flaw = args, cmp.Or(run.Flaw, f.flaw)
	run.Uncertain = run.Uncertain || f.mayHavePassed
	run.Dir = strings.TrimPrefix(strings.TrimPrefix(f.dir, Workspace), "/")
	if !slices.Equal(f.via, args) {
		run.Via = f.via
	}
	r.runs = append(r.runs, run)
}

// unknown records a command that could not be followed. The names, innermost first, may say what it is.
func (r *Reader) unknown(f *frame, args []string, names ...string) {
	if over := r.Work > r.limit; over && len(r.runs) > 0 && r.runs[len(r.runs)-1].Kind == "" {
		// One is enough to say that the rest was not followed.
		return
	}
	r.Work++
	r.add(f, args, Run{})
	if onlyPrepares(args) && !slices.ContainsFunc(names, mentionsTests) {
		markIncidental(r.runs[len(r.runs)-1:])
	}
	for _, name := range names {
		r.ApplyName(name, r.runs[len(r.runs)-1:])
	}
}

// task follows something with a name, which then speaks for what was found. The key tells it from all others.
func (r *Reader) task(f *frame, key, name string, follow func()) {
	key = f.dir + "\x00" + key
	if !r.spend(f, 1) {
		r.unknown(f, []string{name}, name)
		return
	}
	if r.started[key] {
		return
	}
	first := len(r.runs)
	r.started[key] = true
	follow()
	delete(r.started, key)
	r.ApplyName(name, r.runs[first:])
}

// resolve joins a path to a folder. What comes before a hole in the path is taken to be the workspace.
func resolve(dir, name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if rest, found := strings.CutPrefix(name, expr.Hole+"/"); found {
		return path.Join(Workspace, rest)
	}
	if path.IsAbs(name) || strings.HasPrefix(name, "~") {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// read gives the text of a file in the repository, by its path in the workspace.
func (r *Reader) read(file string) (string, bool) {
	name, inside := strings.CutPrefix(file, r.checkout+"/")
	if !inside || expr.HasHole(name) || strings.ContainsAny(name, "*\n\x00") {
		return "", false
	}
	text := remember(r, "text", name, func() *string {
		text, found := r.files(name)
		if !found || bytes.IndexByte(text, 0) >= 0 {
			return nil
		}
		return new(strings.ReplaceAll(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n", "\n"))
	})
	if text == nil {
		return "", false
	}
	return *text, true
}

type parsedKey struct{ format, source string }

// remember parses something once.
func remember[T any](r *Reader, format, source string, parse func() *T) *T {
	key := parsedKey{format, source}
	if known, found := r.parsed[key]; found {
		return known.(*T)
	}
	parsed := parse()
	r.parsed[key] = parsed
	return parsed
}

// load parses the first of these files that exists, and is nil if none does or it does not parse.
// It asks for all of them, so that a caller who fetches files in batches needs only one.
func load[T any](r *Reader, format, dir string, names []string, parse func(text string) *T) *T {
	var first *T
	for _, name := range names {
		file := resolve(dir, name)
		first = cmp.Or(first, remember(r, format, r.checkout+"\x00"+file, func() *T {
			if text, found := r.read(file); found {
				return parse(text)
			}
			return nil
		}))
	}
	return first
}
