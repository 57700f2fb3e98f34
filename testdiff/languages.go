package testdiff

// commonCalls hold in every language.
var commonCalls = map[role]string{
	asserts:   "*.assert*|Assert* expect refute*",
	mayAssert: "*.expect*|Expect*|verify*|Verify*|check*|Check*|should*|Should* require*|Require*|ensure*|validate*",
	fails:     "fail|Fail|flunk AssertionError",
	skips:     "skip|skipTest *.skipIf*|SkipIf*|skip_if*|skipUnless*|SkipUnless*|skip_unless*|skipOn*|SkipOn*|skip_on*",
	exits:     "exit|exit! os|sys|process|System|Environment.exit|Exit|_exit",
}

var (
	slashComments = []string{"//"}
	hashComments  = []string{"#"}

	doubleQuote = quote{open: `"`, close: `"`}
	singleQuote = quote{open: `'`, close: `'`}
	character   = quote{open: `'`, close: `'`, character: true}
	textBlock   = quote{open: `"""`, close: `"""`, multiline: true}
	rawBlock    = quote{open: `"""`, close: `"""`, multiline: true, raw: true}
)

// goTesters are the usual names of a *testing.T or a suite.
const goTesters = "t|tt|tb|b|f|s|T|GinkgoT|suite|st|ts|c|g|is|r|a|req|Require|Assert"

// junitCalls serve Java and Kotlin: JUnit, TestNG, AssertJ, Truth, Mockito, MockK, Kotest and Spek.
var junitCalls = map[role]string{
	asserts: "*.verify|verifyNo*|verifyAll|verifyOrder|verifySequence|coVerify*|confirmVerified|andExpect*|should* " +
		"then|thenThrownBy|expectThat|expectThrows|expectCatching thrown|exception|expectedException.expect*",
	fails:        "Assert|Assertions.fail",
	skips:        "*.assume* abort Assumptions.abort *.SkipException|TestAbortedException|AssumptionViolatedException",
	declaresTest: "test|it|should|scenario|Then|dynamicTest|xtest|xit|xshould|xscenario|xthen|fit",
	declaresGroup: "describe|context|feature|given|Given|When|xdescribe|xcontext|xfeature|xgiven|xwhen|" +
		"fdescribe|fcontext",
	declaresCase: "Arguments.of|arguments arguments|row",
}

const junitTests = "Test ParameterizedTest RepeatedTest TestFactory TestTemplate Theory Property *Test"

var languages = []*language{
	{
		extensions: ".go",
		syntax: syntax{
			lineComments: slashComments, blockComments: true,
			quotes:      []quote{doubleQuote, character, {open: "`", close: "`", multiline: true, raw: true}},
			commentTags: []string{"//go:build", "// +build", "// Output:", "// Unordered output:"},
		},
		testFiles: "*_test", onlyTestFiles: true,
		functionKeywords: "func", testFunctions: "Test* Fuzz* Example*", hasAnyType: true,
		calls: map[role]string{
			declaresTest: goTesters + ".Run It|Specify|Convey|FIt|XIt|PIt|FSpecify|XSpecify|PSpecify|" +
				"SkipConvey|FocusConvey",
			declaresGroup: "Describe*|Context|When|FDescribe*|XDescribe*|PDescribe*|FContext|XContext|PContext|" +
				"FWhen|XWhen|PWhen",
			declaresCase: "Entry|FEntry f.Add suite.Run",
			asserts: "require|must|Ω|So *.Expect|ExpectWithOffset|Eventually|Consistently " + goTesters +
				".Equal*|NotEqual*|True*|False*|Nil*|NotNil*|NoErr*|ErrorIs|ErrorAs|ErrorContains|Contains*|" +
				"NotContains*|" +
				"Len|Empty|NotEmpty|Zero|NotZero|Greater*|Less*|ElementsMatch|JSONEq|Regexp|Panics*|InDelta|Check " +
				"Equals|Ok|OK|ErrEquals|ErrContains",
			fails:   goTesters + ".Error|Errorf|Fatal|Fatalf|Fail|FailNow",
			skips:   goTesters + ".Skip *.Skipf|SkipNow skip.If Skip|XEntry|PEntry runtime.Goexit",
			focuses: "FEntry",
		},
	},
	{
		extensions: ".py",
		syntax: syntax{
			lineComments: hashComments, blocks: indentedBlocks, annotation: "@",
			quotes: []quote{textBlock, {open: "'''", close: "'''", multiline: true}, doubleQuote, singleQuote},
		},
		testFiles:        "test_** *_test tests *_tests",
		functionKeywords: "def", testFunctions: "test**", testClasses: "Test**", redefinitionWins: true,
		calls: map[role]string{
			asserts:        "pytest.raises|warns|deprecated_call raises failUnless*|failIf*",
			fails:          "pytest.fail",
			skips:          "pytest.skip|importorskip|exit SkipTest unittest.SkipTest mark.skip|skipif",
			expectsFailure: "pytest|mark.xfail",
		},
	},
	{
		extensions: ".js .jsx .mjs .cjs .ts .tsx .mts .cts",
		syntax: syntax{
			lineComments: slashComments, blockComments: true, regexLiterals: true, wordBytes: "$",
			quotes: []quote{doubleQuote, singleQuote, {open: "`", close: "`", multiline: true, interpolation: "${"}},
		},
		testFiles: "*.test *.spec *-test *_test *-spec *_spec *.cy *.e2e *.test-d *.tst *Spec *Test " +
			"*.tests test test-**",
		functionKeywords: "function", hasAnyType: true,
		calls: map[role]string{
			declaresTest:  "it|test|specify|xit|xtest|xspecify|fit|Scenario t|tap|Deno|QUnit.test t.step",
			declaresGroup: "describe|context|suite|xdescribe|xcontext|fdescribe QUnit.module",
			asserts: "*.expect|should expectType*|expectError|expectAssignable|expectNotAssignable|expectAsync " +
				"strictEqual|deepStrictEqual|deepEqual|notStrictEqual|equal|ok|throws|rejects " +
				"t|tap.equal*|not*|ok|is|same|strict*|deep*|true|false|truthy|falsy|throws*|rejects|resolves|" +
				"match*|has*|" +
				"like|regex|snapshot|type|error|doesNotThrow",
			fails:          "t|done.fail",
			skips:          "t|ctx|context|test|testInfo.skip|todo|fixme pending",
			expectsFailure: "test|testInfo.fail",
		},
	},
	{
		extensions: ".java",
		syntax: syntax{
			lineComments: slashComments, blockComments: true, semicolons: true, annotation: "@", wordBytes: "$",
			quotes: []quote{textBlock, doubleQuote, character},
		},
		testFiles:     "*Test *Tests Test* *TestCase *IT *ITCase *Spec",
		testFunctions: "test*", testAnnotations: junitTests, hiddenModifiers: "private", instanceTests: true,
		calls: junitCalls,
	},
	{
		extensions: ".kt",
		syntax: syntax{
			lineComments: slashComments, blockComments: true, nestedComments: true, annotation: "@",
			quotes: []quote{
				rawBlock, {open: `"`, close: `"`, interpolation: "${"}, character, {open: "`", close: "`", raw: true},
			},
		},
		testFiles:        "*Test *Tests Test* *TestCase *IT *Spec",
		functionKeywords: "fun", testFunctions: "test*", testAnnotations: junitTests, hiddenModifiers: "private",
		stringTests: true, calls: junitCalls,
	},
	{
		extensions: ".cs",
		syntax: syntax{
			lineComments: slashComments, blockComments: true, semicolons: true, annotation: "[", preprocessor: true,
			quotes: []quote{
				rawBlock, {open: `@"`, close: `"`, multiline: true, raw: true},
				{open: `@$"`, close: `"`, multiline: true, raw: true}, doubleQuote, character,
			},
		},
		testAnnotations: "*Fact *Theory Test TestCase TestCaseSource *TestMethod Property", hiddenModifiers: "private",
		calls: map[role]string{
			asserts: "*.Should*|Verify|VerifyAll|VerifyNoOtherCalls|Received*|DidNotReceive*|MustHaveHappened*|" +
				"MustNotHaveHappened ClassicAssert|CollectionAssert|StringAssert",
			fails:        "Assert.Fail",
			skips:        "Assert.Skip*|Ignore|Inconclusive|Pass Skip.If* Assume.That SkipException",
			declaresCase: "yield",
		},
	},
	{
		extensions: ".rb",
		syntax: syntax{
			lineComments: hashComments, blocks: keywordBlocks, bareCalls: true, regexLiterals: true,
			wordBytes: "@$", heredoc: "<<", rawString: percentLiteral,
			quotes: []quote{
				{open: `"`, close: `"`, multiline: true, interpolation: "#{"}, {open: "'", close: "'", multiline: true},
				{open: "`", close: "`", interpolation: "#{"},
			},
		},
		testFiles:        "*_spec *_test test_** spec_**",
		functionKeywords: "def", testFunctions: "test_**", redefinitionWins: true,
		calls: map[role]string{
			declaresTest: "it|its|specify|example|scenario|test|should|xit|xspecify|xexample|xscenario|fit|fspecify|" +
				"fexample|fscenario|focus",
			declaresGroup: "describe|context|feature|shared_examples*|shared_context|xdescribe|xcontext|xfeature|" +
				"fdescribe|fcontext|ffeature RSpec.describe|feature|shared_examples*|xdescribe|fdescribe",
			asserts: "is_expected|expect_*|it_behaves_like|it_should_behave_like|include_examples " +
				"*.should|should_not|must_*|wont_*",
			skips:          "omit*",
			expectsFailure: "pending|pend",
		},
	},
	{
		extensions: ".rs",
		syntax: syntax{
			lineComments: slashComments, blockComments: true, nestedComments: true, semicolons: true, annotation: "#",
			quotes: []quote{{open: `"`, close: `"`, multiline: true}, character}, rawString: hashedString,
		},
		inlineTests: true, functionKeywords: "fn",
		testAnnotations: "test *_test rstest test_case quickcheck proptest",
		calls: map[role]string{
			asserts: "debug_assert*|prop_assert*",
			fails:   "panic|unreachable",
		},
	},
	{
		extensions: ".php",
		syntax: syntax{
			lineComments: []string{"//", "#"}, blockComments: true, semicolons: true, annotation: "#",
			wordBytes: "$", heredoc: "<<<",
			quotes:      []quote{{open: `"`, close: `"`, multiline: true}, {open: "'", close: "'", multiline: true}},
			commentTags: []string{"@test", "@requires", "@doesNotPerformAssertions"},
		},
		testFiles:        "*Test *Cest *Spec",
		functionKeywords: "function", testFunctions: "test**", specFunctions: "it_** its_**", testAnnotations: "Test @test",
		hiddenModifiers: "private protected",
		calls: map[role]string{
			declaresTest:  "it|test",
			declaresGroup: "describe",
			declaresCase:  "yield",
			asserts: "assert**|expectException*|expectOutput* *.expects|shouldReceive|shouldBeCalled*|" +
				"shouldHave* $I.see*|dontSee*",
			skips: "*.markTestSkipped|markTestIncomplete|expectNotToPerformAssertions",
		},
	},
	{
		extensions: ".swift",
		syntax: syntax{
			lineComments: slashComments, blockComments: true, nestedComments: true, annotation: "@", preprocessor: true,
			wordBytes: "$", rawString: hashedString,
			quotes: []quote{textBlock, {open: `"`, close: `"`, interpolation: `\(`}, {open: "`", close: "`", raw: true}},
		},
		functionKeywords: "func", testFunctions: "test**", testAnnotations: "Test", hiddenModifiers: "fileprivate private",
		instanceTests: true,
		calls: map[role]string{
			declaresTest:   "it|xit|fit",
			declaresGroup:  "describe|context|xdescribe|xcontext|fdescribe|fcontext|pending",
			asserts:        "XCTAssert*|XCTUnwrap|require|expectNoDifference|itBehavesLike",
			fails:          "XCTFail Issue.record",
			skips:          "XCTSkip* Test.cancel",
			expectsFailure: "XCTExpectFailure|withKnownIssue",
		},
	},
	{
		extensions: ".c .cc .cpp .cxx .c++ .h .hh .hpp .cu .m .mm",
		syntax: syntax{
			lineComments: slashComments, blockComments: true, semicolons: true, preprocessor: true,
			quotes: []quote{doubleQuote, character}, rawString: delimitedString,
		},
		testFunctions: "test* *_test",
		calls: map[role]string{
			declaresTest: "TEST|TEST_F|TEST_P|TYPED_TEST|TYPED_TEST_P|*TEST_CASE|TEST_CASE_*|*_TEST_CASE_*|SCENARIO*|" +
				"SECTION|DYNAMIC_SECTION|SUBCASE|GIVEN|WHEN|THEN|AND_WHEN|AND_THEN|START_TEST|Test|TEST_METHOD|" +
				"TEST_IMPL|TEST_FUNCTION|MU_TEST|CTEST|BOOST_AUTO_TEST_CASE_TEMPLATE|UTEST*|ZTEST*|IN_PROC_BROWSER_TEST_*",
			declaresGroup: "TEST_SUITE|TEST_CLASS",
			declaresCase: "RUN_TEST*|cmocka_unit_test*|tcase_add_test|g_test_add*|CU_add_test|CPPUNIT_TEST|KUNIT_CASE|" +
				"INSTANTIATE_* QTest.newRow|addRow",
			listsCases: "Values|GENERATE testing.Values",
			asserts: "EXPECT*|ASSERT*|CHECK*|REQUIRE*|STATIC_REQUIRE*|STATIC_CHECK*|static_assert|*_CHECK|*_ASSERT|" +
				"BOOST_CHECK*|BOOST_REQUIRE*|BOOST_TEST|TEST_ASSERT*|TEST_CHECK*|CPPUNIT_ASSERT*|CU_ASSERT*|" +
				"KUNIT_EXPECT*|" +
				"QVERIFY*|QCOMPARE*|QTRY*|ck_assert*|g_assert*|cr_assert*|cr_expect*|munit_assert*|zassert*|XCTAssert*",
			fails:          "FAIL|FAIL_CHECK|ADD_FAILURE|BOOST_FAIL|BOOST_ERROR|TEST_FAIL*|QFAIL",
			skips:          "*_SKIP|SKIP*|QSKIP|TEST_IGNORE*|TEST_PASS*|g_test_skip|cr_skip*|ztest_test_skip",
			expectsFailure: "QEXPECT_FAIL",
		},
	},
	{
		extensions: ".dart",
		syntax: syntax{
			lineComments: slashComments, blockComments: true, nestedComments: true, semicolons: true, annotation: "@",
			wordBytes: "$",
			quotes: []quote{
				{open: `r"""`, close: `"""`, multiline: true, raw: true}, {open: "r'''", close: "'''", multiline: true, raw: true},
				{open: `r"`, close: `"`, raw: true}, {open: "r'", close: "'", raw: true},
				textBlock, {open: "'''", close: "'''", multiline: true},
				{open: `"`, close: `"`, interpolation: "${"}, {open: "'", close: "'", interpolation: "${"},
			},
		},
		testFiles: "*_test",
		calls: map[role]string{
			declaresTest:  "test|testWidgets*|blocTest|testGoldens|goldenTest|patrolTest|testUsingContext",
			declaresGroup: "group",
			asserts:       "expectLater|verify|verifyNever|verifyInOrder|verifyZeroInteractions|verifyNoMoreInteractions",
			skips:         "markTestSkipped",
		},
	},
}
