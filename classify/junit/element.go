package junit

import (
	"encoding/xml"
	"fmt"
	"strconv"

	"github.com/madebook/madebook/gate"
)

// result is how a test case ended. Where it says several things, the highest stands.
type result int

const (
	passed result = iota + 1
	skipped
	failed
	// Node.js runs a test that is not expected to pass yet, and reports its failure too.
	todo
)

// element is an open element, with the tests found inside it so far.
type element struct {
	name string
	// counts are those of the suites inside it, and cases those of the test cases directly inside.
	counts, cases gate.Counts
	// declared is what a suite's attributes say.
	declared gate.Counts
	// tests is its tests attribute, or -1 where it has none.
	tests int
	// excused is set when something inside failed, and the runner does not hold that against the run.
	excused bool
	result  result
	// test identifies a test case within its suite, and worst holds each such test's worst result.
	test  string
	worst map[string]result
	// classless is set on a test case whose class repeats its name, as Jest's do, and on the suite that holds it.
	classless bool
}

func enter(start xml.StartElement, parent *element) (element, error) {
	entered := element{name: start.Name.Local, result: passed, tests: -1}
	var err error
	switch entered.name {
	case "testsuites", "testsuite":
		err = entered.declare(start)
		return entered, err
	case "testcase":
		// GoogleTest and CTest mark a test that they left out this way.
		if status := attribute(start, "status"); status == "notrun" || status == "disabled" {
			entered.result = skipped
		}
		class, name := attribute(start, "classname"), attribute(start, "name")
		entered.test, entered.classless = class+"\x00"+name, name != "" && class == name
	case "failure", "error":
		parent.result = max(parent.result, failed)
	case "flakyFailure", "flakyError":
		entered.excused = true
	case "skipped":
		parent.result = max(parent.result, skipped)
		if attribute(start, "type") == "todo" {
			parent.result = todo
		}
	}
	if parent.name == "" {
		err = fmt.Errorf("not a JUnit report: it starts with <%.40s>, not <testsuite> or <testsuites>", entered.name)
	}
	return entered, err
}

func attribute(start xml.StartElement, name string) string {
	for _, found := range start.Attr {
		if found.Name.Local == name {
			return found.Value
		}
	}
	return ""
}

func (e *element) declare(suite xml.StartElement) error {
	figures := map[string]int{}
	for _, name := range []string{"tests", "failures", "errors", "skipped", "disabled"} {
		text := attribute(suite, name)
		if text == "" {
			continue
		}
		figure, err := strconv.ParseUint(text, 10, 29)
		if err != nil {
			return fmt.Errorf("<%s> has %s=%.40q, which is not a count", suite.Name.Local, name, text)
		}
		figures[name] = int(figure)
	}
	if tests, given := figures["tests"]; given {
		e.tests = tests
	}
	failures := figures["failures"] + figures["errors"]
	others := failures + figures["skipped"] + figures["disabled"]
	total := max(figures["tests"], others)
	e.declared = gate.Counts{Passed: total - others, Failed: failures, Total: total}
	return nil
}

// absorb adds a child that has just closed.
func (e *element) absorb(child *element) {
	e.excused = e.excused || child.excused || child.result == todo
	if child.name != "testcase" || child.counts.Total+child.cases.Total > 0 {
		e.counts = Sum(e.counts, child.total())
		return
	}
	e.cases = Sum(e.cases, child.result.counts())
	e.classless = e.classless || child.classless
	if e.worst == nil {
		e.worst = map[string]result{}
	}
	if e.worst[child.test] != failed {
		e.worst[child.test] = child.result
	}
}

func (r result) counts() gate.Counts {
	counts := gate.Counts{Total: 1}
	switch r {
	case passed:
		counts.Passed = 1
	case failed:
		counts.Failed = 1
	case skipped, todo:
	}
	return counts
}

// ownCases counts the test cases directly inside a suite. Each counts, whatever its name,
// unless the suite says that it has fewer tests than it lists.
func (e *element) ownCases() gate.Counts {
	counts := e.cases
	switch {
	case e.tests < 0 || e.tests >= counts.Total:
	case e.classless:
		// Jest lists a todo as if it had passed, and leaves it out of the suite's figures.
		counts.Passed = min(counts.Passed, e.declared.Passed)
	case e.tests == len(e.worst):
		// pytest lists each attempt, and a failed teardown, and counts the test once.
		counts = gate.Counts{}
		for _, result := range e.worst {
			counts = Sum(counts, result.counts())
		}
	}
	return counts
}

// total believes test cases over a suite's attributes, which runners fill in
// differently, but never loses a failure.
func (e *element) total() gate.Counts {
	counts := Sum(e.counts, e.ownCases())
	if counts.Total == 0 {
		counts = e.declared
	}
	declaresFailure := e.declared.Failed > 0 && !e.excused
	saysFailed := e.result == failed || declaresFailure
	if counts.Failed == 0 && saysFailed {
		// A package that did not compile, or a hook that failed, may have no test case.
		counts.Failed = max(e.declared.Failed, 1)
		counts.Total += counts.Failed
	}
	return counts
}

// Sum adds up two reports' counts.
func Sum(a, b gate.Counts) gate.Counts {
	return gate.Counts{Passed: a.Passed + b.Passed, Failed: a.Failed + b.Failed, Total: a.Total + b.Total}
}
