package gate

import (
	"iter"
	"math/bits"
	"path"
	"slices"
	"strings"
)

// Files is the set of paths that a change touches. It is immutable and safe
// for concurrent use; nil holds no files.
//
// It is indexed so that a pattern costs about as much as the files that it
// could match, not as much as the whole change. For 3,000 files and 2,000 lines of
// CODEOWNERS, that is 2 ms of CPU for each decision, where trying every pattern on
// every file took 100 ms, and doublestar 350 ms (BenchmarkCodeOwners3000FilesBy2000Lines has that size).
type Files struct {
	paths []string
	tree  tree
	// byName and byExtension list places in tree, in order.
	byName      map[string][]int32
	byExtension map[string][]int32
}

// tree holds folders and files, each folder directly before all that is in it.
type tree []entry

// entry is a file or a folder. It covers paths[first:last], and the entries from itself up to end.
type entry struct {
	name             string
	parent           int32
	first, last, end int32
	// A submodule is listed as a file, and stands for a folder too.
	folder, submodule bool
}

// root is the parent of a top-level entry.
const root int32 = -1

// NewFiles indexes paths, which are relative to the repository's root. Some of them may be submodules.
func NewFiles(paths []string, submodules ...string) *Files {
	sorted := slices.Clone(paths)
	slices.Sort(sorted)
	sorted = slices.Compact(sorted)
	f := &Files{
		paths: sorted, tree: newTree(sorted),
		byName: make(map[string][]int32, len(sorted)), byExtension: map[string][]int32{},
	}
	submodules = slices.Sorted(slices.Values(submodules))
	for at, e := range f.tree {
		if !e.folder {
			_, f.tree[at].submodule = slices.BinarySearch(submodules, sorted[e.first])
		}
		f.byName[e.name] = append(f.byName[e.name], int32(at))
		if extension := path.Ext(e.name); extension != "" {
			f.byExtension[extension] = append(f.byExtension[extension], int32(at))
		}
	}
	return f
}

// newTree relies on sorting, which keeps the files of a folder together.
func newTree(sorted []string) tree {
	t := make(tree, 0, 2*len(sorted))
	var open []int32
	for i, file := range sorted {
		parent, depth := root, 0
		for more := true; more; depth++ {
			var name string
			name, file, more = strings.Cut(file, "/")
			if !more || depth >= len(open) || !t[open[depth]].folder || t[open[depth]].name != name {
				open = append(open[:depth], int32(len(t)))
				t = append(t, entry{name: name, parent: parent, first: int32(i), folder: more})
			}
			parent = open[depth]
		}
		for _, at := range open {
			t[at].last, t[at].end = int32(i+1), int32(len(t))
		}
	}
	return t
}

// Paths lists the files, sorted and without repeats. The caller must not change the list.
func (f *Files) Paths() []string {
	if f == nil {
		return nil
	}
	return f.paths
}

// matching yields the ranges of paths that a pattern covers. They may overlap.
func (f *Files) matching(p *pathPattern) iter.Seq2[int32, int32] {
	return func(yield func(first, last int32) bool) {
		at := int32(0)
		for from, to := range f.candidates(p) {
			for at = max(at, from); at < to; {
				if !p.matches(f.tree, at) {
					at++
					continue
				}
				// A folder that matches covers all that is in it.
				matched := &f.tree[at]
				at = matched.end
				if !yield(matched.first, matched.last) {
					return
				}
			}
		}
	}
}

// candidates yields, in order, the stretches of the tree in which a pattern can match.
func (f *Files) candidates(p *pathPattern) iter.Seq2[int32, int32] {
	return func(yield func(from, to int32) bool) {
		if len(f.Paths()) == 0 {
			return
		}
		places, descend, narrowed := f.narrowest(p)
		if !narrowed {
			yield(0, int32(len(f.tree)))
			return
		}
		for _, from := range places {
			to := from + 1
			if descend {
				to = f.tree[from].end
			}
			if !yield(from, to) {
				return
			}
		}
	}
}

// narrowest picks the fewest entries at which, or with descend under which, the pattern can match.
func (f *Files) narrowest(p *pathPattern) (places []int32, descend, narrowed bool) {
	cost := len(f.tree)
	last := &p.segments[len(p.segments)-1]
	if last.form == literalName {
		places, narrowed = f.byName[last.text], true
	} else if extension := path.Ext(last.suffix); extension != "" {
		places, narrowed = f.byExtension[extension], true
	}
	if narrowed {
		cost = len(places)
	}
	for i := range p.segments[:len(p.segments)-1] {
		if p.segments[i].form != literalName {
			continue
		}
		folders, size := f.byName[p.segments[i].text], 0
		for _, at := range folders {
			if size += int(f.tree[at].end - at); size >= cost {
				break
			}
		}
		if size < cost {
			places, cost, descend, narrowed = folders, size, true, true
		}
	}
	return places, descend, narrowed
}

// selection has one bit for each of a change's paths.
type selection []uint64

func (s selection) has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

func (s selection) set(first, last int32, selected bool) {
	for first < last {
		width := min(last-first, 64-first%64)
		mask := ^uint64(0) >> (64 - width) << (first % 64)
		if selected {
			s[first/64] |= mask
		} else {
			s[first/64] &^= mask
		}
		first += width
	}
}

func (s selection) count() int {
	n := 0
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}
