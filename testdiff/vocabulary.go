package testdiff

import (
	"strings"
	"sync"

	"github.com/madebook/madebook/gate"
)

// meaning is what the words of a name say about an assertion. Meanings are bits.
type meaning uint16

const (
	// filler belongs to a framework or a language, and says nothing about what is checked.
	filler meaning = 1 << iota
	// exact accepts one value, partial a range of them, and present anything but nothing.
	exact
	partial
	present
	approximate
	throws
	negation
	// absent is nil, null, undefined, empty and their like.
	absent
	truth
	falsehood
)

// meanings are shared by all languages, since assertion libraries borrow each other's words.
var meanings = sync.OnceValue(func() map[string]meaning {
	table := map[string]meaning{}
	for m, words := range map[meaning]string{
		filler: "assert asserts assertions expect require check verify should must xct xctassert boost ck g cu " +
			"test that " +
			"to be is are have has a an of with it the t tb self this static testing pytest await async try let " +
			"var val " +
			"const final new func function fun fn def void public return if else for in do end and or then throw " +
			"fatal fatalf errorf fail deep strict str string int bool value values than i been called once " +
			"error standard object",
		exact: "equal equals equalf eq eql same exactly identical equivalent streq qcompare snapshot",
		partial: "contain contains containing include includes match matches regex regexp greater less gt " +
			"ge gte lt le lte above below least most between starts ends start prefix suffix subset superset ne " +
			"instance kind type",
		present:     "defined truthy exist exists present any anything ok some qverify",
		approximate: "close near approx approximately almost delta epsilon within accuracy tolerance",
		throws:      "throw throws thrown raise raises panic panics rejects exception throwable fails",
		negation:    "not no never refute wont isnt",
		absent:      "nil null nullptr none undefined empty zero blank",
		truth:       "true",
		falsehood:   "false falsy falsey",
	} {
		for word := range strings.FieldsSeq(words) {
			table[word] |= m
		}
	}
	return table
})

// markWords are the annotations, options and modifiers that change whether a test runs. They are matched
// in lower case, without "_". The first row that fits decides.
var markWords = []struct {
	kind  gate.WeakeningKind
	words string
}{
	{gate.TestExpectedToFail, "xfail** expectedfailure** expectfailure expectedtofail " +
		"failing fails fail shouldfail mayfail pendingfeature knownissue"},
	{gate.TestFocused, "only focus focused solo"},
	{gate.TestSkipped, "skip** xskip nottest ignore ignored ignoreif disable disabled** enabledif** enabledon** enabledfor** " +
		"enabledin** explicit pending todo todoif fixme runif broken quarantine** requires** @requires " +
		"@doesnotperformassertions doesnotperformassertions onplatform teston " +
		"unless platform oscondition activeissue conditionalfact conditionaltheory *onlyfact *onlytheory"},
}

// optionWords are the marks that can be given as an option. Other arguments may share a name with the rest.
const optionWords = "skip skipif skipwhen skipunless xfail ignore ignored only solo focus pending todo fails failing " +
	"disabled explicit should_fail may_fail teston onplatform unless enabledif expectfailure"

// switchWords turn a test off when they are set to anything but true.
const switchWords = "enabled if condition"

// Prefixes that mark a test or group by the name of its call, as in xit and FDescribe.
const (
	skippingCalls = "xit xtest xspecify xexample xscenario xshould xthen xdescribe xcontext xfeature xgiven xwhen " +
		"XIt PIt XSpecify PSpecify XDescribe* PDescribe* XContext PContext XWhen PWhen SkipConvey pending"
	focusingCalls = "fit fspecify fexample fscenario fdescribe fcontext ffeature focus " +
		"FIt FSpecify FDescribe* FContext FWhen FocusConvey"
)

// skippingHelpers are the names of Go functions, in other files, that skip the test which they are handed.
const skippingHelpers = "skip* Skip* maybeSkip* MaybeSkip* *OrSkip"

// sharedExampleCalls include, in a group, tests that are written elsewhere.
const sharedExampleCalls = "it_behaves_like it_should_behave_like include_examples itBehavesLike"

// testModifiers may stand between a test's call and its arguments, as in it.concurrent.each.
const testModifiers = "skip skipIf runIf if only todo todoIf each for prop concurrent sequential serial parallel cb " +
	"shuffle failing fails fail fixme describe ignore"

// markedNames mark a test by a part of its name or tags, as GoogleTest and Catch2 do.
var markedNames = []struct {
	part string
	kind gate.WeakeningKind
}{
	{"DISABLED_", gate.TestSkipped}, {"[.", gate.TestSkipped}, {"[!hide]", gate.TestSkipped},
	{"[!mayfail]", gate.TestExpectedToFail}, {"[!shouldfail]", gate.TestExpectedToFail},
}

// Hooks run before each test of their class or file, so a skip in one skips them all.
const (
	hookFunctions = "setup setUp SetUp setUpClass setUpModule setUpWithError setUpBeforeClass setup_method setup_class " +
		"setup_module SetupTest SetupSuite SetUpTestSuite TestMain pytest_collection_modifyitems pytest_runtest_setup"
	hookAnnotations = "Before* SetUp OneTimeSetUp TestInitialize ClassInitialize"
	// sharedSetupFiles run before the tests of other files.
	sharedSetupFiles = "conftest *_test *_helper *setup setupTests"
)

// Names that say what a list or a function is for, by any one of their words.
const (
	tableWords    = "cases testcases tests tcs scenarios"
	providerWords = "cases testcases scenarios provider provide provides"
	expectedWords = "want wants wanted expected expect expects expectation expectations exp"
)

// Annotations and calls that hold cases: one each, or a list of them.
const (
	caseAnnotations  = "InlineData InlineAutoData TestCase DataRow Arguments TestWith case test_case example"
	tableAnnotations = "parametrize expand parameterized CsvSource ValueSource EnumSource Test each for with data"
)

// The keywords that the engine knows, in any language.
const (
	classKeywords    = "class struct object mod module extension impl namespace trait enum record actor"
	branchKeywords   = "if unless elif elsif else guard when case switch match select"
	loopKeywords     = "for foreach while until loop"
	handlerKeywords  = "catch except rescue"
	blockKeywords    = "try do begin finally ensure with using lock synchronized unsafe defer go"
	exitKeywords     = "return next continue"
	importKeywords   = "import use from package"
	selfReceivers    = "self this $this static super parent cls base"
	iteratingCalls   = "each each_with_index each_pair forEach for_each ForEach map flatMap"
	operatorKeywords = "return case in of typeof and or not when if unless elsif while until then await yield assert"
	compoundKeywords = "if elif else for while try except finally with def class async match case"
	rethrowKeywords  = "throw raise rethrow"
	// helperMembers follow an assertion's name in calls that check nothing, such as expect.any(Number).
	helperMembers = "New any anything *Containing *Matching closeTo not extend addSnapshotSerializer assertions " +
		"getState skip"
	loggingWords = "log logf print println printf puts warn info debug"
)

// keyword is a class of the words above. Classes are bits.
type keyword uint16

const (
	classKeyword keyword = 1 << iota
	functionKeyword
	branchKeyword
	loopKeyword
	handlerKeyword
	blockKeyword
	exitKeyword
	importKeyword
	selfKeyword
	iteratingCall
	operatorKeyword

	controlKeyword = branchKeyword | loopKeyword | handlerKeyword | blockKeyword
)

var keywords = sync.OnceValue(func() map[string]keyword {
	table := map[string]keyword{}
	for k, words := range map[keyword]string{
		classKeyword: classKeywords, branchKeyword: branchKeywords, loopKeyword: loopKeywords,
		handlerKeyword: handlerKeywords, blockKeyword: blockKeywords, exitKeyword: exitKeywords,
		importKeyword: importKeywords, selfKeyword: selfReceivers, iteratingCall: iteratingCalls,
		operatorKeyword: operatorKeywords,
	} {
		for word := range strings.FieldsSeq(words) {
			table[word] |= k
		}
	}
	return table
})

// hasWord reports whether one of a name's words is in a list.
func hasWord(name, list string) bool {
	for _, word := range wordsOf(name) {
		if listed(list, word) {
			return true
		}
	}
	return false
}

// markOf says how a word among a test's annotations or options marks it; "" if it does not.
func markOf(name string) gate.WeakeningKind {
	plain := strings.ToLower(strings.ReplaceAll(name, "_", ""))
	for _, row := range markWords {
		if listed(row.words, plain) {
			return row.kind
		}
	}
	return ""
}
