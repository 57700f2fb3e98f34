package junit

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/madebook/madebook/gate"
)

func counts(passed, failed, total int) gate.Counts {
	return gate.Counts{Passed: passed, Failed: failed, Total: total}
}

const onePass = `<testsuite><testcase name="é"/></testsuite>`

var reports = map[string]struct {
	xml  string
	want gate.Counts
}{
	"pytest": {`<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest" errors="2" failures="1" skipped="1" tests="4">
		<testcase classname="t" name="ok"/><testcase classname="t" name="skip"><skipped type="pytest.skip"/></testcase>
		<testcase classname="t" name="setup"><error message="fixture"/></testcase>
		<testcase classname="t" name="both"><failure/></testcase><testcase classname="t" name="both"><error message="teardown"/></testcase>
		</testsuite></testsuites>`, counts(1, 2, 4)},
	"pytest with re-runs": {`<testsuite tests="2" failures="1"><testcase classname="t" name="a"/><testcase classname="t" name="a"/>
		<testcase classname="t" name="b"/><testcase classname="t" name="b"><failure/></testcase></testsuite>`, counts(1, 1, 2)},
	"Jest, with two tests of one name": {`<testsuites name="jest tests" tests="3" failures="1"><testsuite tests="3" failures="1">
		<testcase classname="cart adds" name="cart adds"/><testcase classname="cart adds" name="cart adds"/>
		<testcase classname="cart pays" name="cart pays"><failure>a</failure><failure>b</failure></testcase></testsuite></testsuites>`, counts(2, 1, 3)},
	"Surefire, flaky":              {`<testsuite tests="2" failures="1"><testcase classname="T" name="a"><flakyFailure><stackTrace/></flakyFailure></testcase></testsuite>`, counts(1, 0, 1)},
	"Surefire, failing every time": {`<testsuite tests="3" failures="3"><testcase classname="T" name="a"><failure/><rerunFailure/><rerunError/></testcase></testsuite>`, counts(0, 1, 1)},
	"gotestsum, one failure among repeats": {`<testsuites tests="3" failures="1"><testsuite><testcase classname="p" name="TestA"><failure/></testcase>
		<testcase classname="p" name="TestA"/><testcase classname="p" name="TestB"/></testsuite><testsuite name="empty" tests="0"/></testsuites>`, counts(2, 1, 3)},
	"Vitest, with tests that share a name": {`<testsuite tests="3"><testcase classname="a.test.js" name="each"/>
		<testcase classname="a.test.js" name="each"/><testcase classname="a.test.js" name="each"><skipped/></testcase></testsuite>`, counts(2, 0, 3)},
	"Jest, with a todo": {`<testsuite tests="1"><testcase classname="now" name="now"/><testcase classname="later" name="later"/></testsuite>`, counts(1, 0, 2)},
	"Jest, with a failed hook": {`<testsuite tests="1" failures="0"><testcase classname="a" name="a"/>
		<testcase classname="hook" name="hook"><failure/></testcase></testsuite>`, counts(1, 1, 2)},
	"Node.js, with a todo that fails": {`<testsuites><testsuite tests="2" failures="1" skipped="1"><testcase classname="test" name="a"/>
		<testcase classname="test" name="a" failure="x"><skipped type="todo"/><failure/></testcase></testsuite>
		<testcase classname="test" name="b"/><testcase classname="test" name="b"/></testsuites>`, counts(3, 0, 4)},
	"Node.js, with a failure beside a todo": {`<testsuite tests="2" failures="2"><testcase name="a"><failure/></testcase>
		<testcase name="b"><failure/><skipped type="todo"/></testcase></testsuite>`, counts(0, 1, 2)},
	"Node.js, with a failed top-level hook": {`<testsuites><testcase name="a"/>
		<undefined name="root"><testcase name="a.mjs"><failure/></testcase></undefined></testsuites>`, counts(1, 1, 2)},
	"an error with no test case": {`<testsuites errors="1">` + onePass + `</testsuites>`, counts(1, 1, 2)},
	"an error in the suite":      {`<testsuite><error/></testsuite>`, counts(0, 1, 1)},
	"nested suites":              {`<testsuites tests="2"><testsuite tests="2">` + onePass + onePass + `</testsuite></testsuites>`, counts(2, 0, 2)},
	"attributes alone":           {`<testsuite tests="9" failures="1" errors="2" skipped="3"/>`, counts(3, 3, 9)},
	"left out":                   {`<testsuite><testcase name="a" status="notrun"/></testsuite>`, counts(0, 0, 1)},
	"no tests":                   {`<testsuites/>`, counts(0, 0, 0)},
	"markup in output":           {`<testsuite><testcase><system-out><![CDATA[<failure/>]]></system-out></testcase></testsuite>`, counts(1, 0, 1)},
	"colour codes in output":     {"<testsuite><testcase><failure message='&#27;[31m'>\x1b[0m \x00 &nbsp; a & b</failure></testcase></testsuite>", counts(0, 1, 1)},
	"BOM and CRLF":               {"\ufeff<?xml version=\"1.0\"?>\r\n" + onePass + "\r\n", counts(1, 0, 1)},
	"Latin-1":                    {"<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><testsuite><testcase name=\"\xe9\"/></testsuite>", counts(1, 0, 1)},
}

func TestRead(t *testing.T) {
	for name, report := range reports {
		if got, err := Read(strings.NewReader(report.xml)); err != nil || got != report.want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, report.want)
		}
	}
}

func TestReadUTF16(t *testing.T) {
	report, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + onePass)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := Read(strings.NewReader(report)); err != nil || got != counts(1, 0, 1) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestReadRefuses(t *testing.T) {
	for report, want := range map[string]string{
		``:                                 "not a JUnit report",
		`ok  example.com/p 0.1s`:           "not a JUnit report",
		`<coverage/>`:                      "<coverage>",
		`<testsuite><testcase/>`:           "unexpected EOF",
		`<testsuite tests="-1"/>`:          `tests="-1"`,
		strings.Repeat(`<testsuite>`, 200): "nested",
	} {
		if _, err := Read(strings.NewReader(report)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want an error with %q", report, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, report := range reports {
		f.Add(report.xml)
	}
	f.Fuzz(func(t *testing.T, report string) {
		if got, _ := Read(strings.NewReader(report)); got.Passed < 0 || got.Failed < 0 || got.Passed+got.Failed > got.Total {
			t.Errorf("impossible counts %+v", got)
		}
	})
}
