package testdiff_test

import (
	"math/rand/v2"
	"testing"

	"github.com/madebook/madebook/testdiff"
)

func TestOtherWaysToSwitchATestOff(t *testing.T) {
	t.Parallel()
	trySamples(t, []sample{
		{"fare_test.go", "package bus\n\nfunc TestFare(tester *testing.T) {\n\tfare, err := Fare(3)\n" +
			"\trequire.ErrorIs(tester, err, ErrZone)\n\tif fare != 9 {\n\t\ttester.Fatal(fare)\n\t}\n}\n", []edit{
			put(`tester.Skip("slow")`, "\tfare,", skipped),
			put(`ci.SkipFlaky(tester)`, "\tfare,", skipped),
			put("// +build ignore\n", "package", hidden),
			put("setSkipTLS(tester, true)", "\tfare,", harmless),
			put("r.Skip(3)", "\tfare,", harmless),
			{"tester.Fatal", "tester.Log", unchecked},
			{"ErrorIs(tester, err, ErrZone)", "Error(tester, err)", looser},
		}},
		{"fare_test.cc", "#include <bus.h>\nTEST(Fare, Zones) {\n  EXPECT_EQ(Fare(3), 9);\n}\n// more\n", []edit{
			{"TEST", "#ifdef _WIN32\nTEST", skipped},
			{"  EXPECT_EQ(Fare(3), 9);", "#if SLOW\n  EXPECT_EQ(Fare(3), 9);\n#endif", bypassed},
			{"  EXPECT_EQ(Fare(3), 9);", "#if OLD\n  EXPECT_EQ(Fare(3), 9);\n#else\n  EXPECT_EQ(Fare(3), 8);\n#endif", harmless},
			put("#ifdef _WIN32\n#include <io.h>\n#endif", "TEST", harmless),
			put("#if 0\nold();\n#else\nint now;\n#endif", "TEST", harmless),
			{"// more", "#ifdef _WIN32\nTEST(Fare, Path) { EXPECT_EQ(Sep(), 92); }\n#endif", harmless},
		}},
		{"zones_test.cc", "INSTANTIATE_TEST_SUITE_P(All, Zones, testing::Values(1, 2, 7));\n" +
			"TEST_CASE(\"night\") {\n  auto hour = GENERATE(22, 23, 4);\n  REQUIRE_THROWS_AS(board(hour), Closed);\n}\n", []edit{
			{", 7", "", caseGone},
			{", 7", ", 8", harmless},
			{", 4", "", caseGone},
			{"_AS(board(hour), Closed)", "(board(hour))", looser},
		}},
		{"tests/FareTest.php", "<?php\nclass FareTest extends TestCase {\n  /** @test */\n" +
			"  public function it_has_zones() { $this->assertSame(9, fare(3)); }\n}\n", []edit{
			{"/** @test */", "", hidden},
			{"/** @test */", "#[Test]", harmless},
		}},
		{"spec/FareSpec.php", "<?php\nclass FareSpec extends ObjectBehavior {\n" +
			"  function it_has_zones() { $this->fare(3)->shouldBe(9); }\n}\n", []edit{{"it_has", "has", hidden}}},
		{"StopTests.cs", "public class StopTests {\n  [Fact] public void Lists() { Stops().Should().BeEquivalentTo(new[] {4, 5}); }\n}\n", []edit{
			{"BeEquivalentTo(new[] {4, 5})", "NotBeNull()", looser},
			{"BeEquivalentTo(new[] {4, 5})", "HaveCount(2)", looser},
		}},
		{"test_stops.py", "def test_stops():\n    assert stops() == [4, 5]\n", []edit{
			{"stops() == [4, 5]", "len(stops()) == 2", looser},
			{"stops() == [4, 5]", "(stops() == [4, 5], 'wrong')", trivial},
			{"stops() == [4, 5]", "(stops() == [4, 5]), 'wrong'", harmless},
		}},
		{"fare.test.js", "it('has zones', () => {\n  expect(fare(3)).to.equal(9)\n})\n", []edit{
			{"equal(9)", "be.a('number')", looser},
		}},
		{"fare_test.rb", "class FareTest < Minitest::Test\n  def test_zones\n    assert_equal 9, fare(3)\n  end\nend\n", []edit{
			{"assert_equal 9", "assert_kind_of Integer", looser},
		}},
		{"test_trip.py", "def test_trip(bus):\n    trip = bus.ride('north')\n    assert trip.paid\n    assert trip.stops() == 12\n", []edit{
			{"    assert trip.stops()", "def test_stops(bus):\n    assert bus.ride('north', day).stops()", harmless},
			{"    assert trip.stops() == 12", "def test_seats(bus):\n    assert bus.ride('north', day).seats() == 12", unchecked},
		}},
		{"tests/fare.c", "void test_zones(void) { assert(fare(3) == 9); }\nint main(void) {\n  test_zones();\n}\n", []edit{
			{"  test_zones();", "", caseGone},
		}},
		{"bus_test.go", "package bus\n\nvar _ = ginkgo.It(\"has zones\", func() {\n\tgomega.Expect(Fare(3)).To(gomega.Equal(9))\n})\n", []edit{
			{"ginkgo.It", "ginkgo.PIt", skipped},
			put(`ginkgo.Skip("slow")`, "\tgomega", skipped),
		}},
		{"FareTests.cs", "[TestClass]\npublic class FareTests {\n  [TestMethod] public void Zones() { Assert.AreEqual(9, Fare(3)); }\n}\n", []edit{
			{"[TestClass]", "", hidden},
		}},
		{"Tests/FareTests.swift", "class FareTests: XCTestCase {\n  func testZones() { XCTAssertEqual(fare(3), 9) }\n}\n", []edit{
			{": XCTestCase", "", hidden},
			{"func", "static func", hidden},
			{"class FareTests: XCTestCase", "extension FareTests", harmless},
			{"XCTAssertEqual(fare(3), 9)", "#expect(Bool(true))", trivial},
		}},
		{"FareTest.java", "class FareTest {\n  @Test void zones() { assertEquals(9, fare(3)); }\n}\n", []edit{
			{"class", "abstract class", hidden},
			{"class FareTest", "class NightTest extends FareTest {}\nabstract class FareTest", harmless},
			{"void", "static void", hidden},
			{"@Test", "@Test @ExpectedToFail", mayFail},
		}},
		{"fare_spec.rb", "it 'has zones' do\n  expect(fare(3)).to eq(9)\nend\n", []edit{
			{"eq(9)", "eq(9) if ENV['SLOW']", bypassed},
			{"eq(9)", "eq(9) rescue nil", bypassed},
			{"eq(9)", "be_a(Integer)", looser},
			{"' do", "', unless: ENV['CI'] do", skipped},
			put("__END__", "it", commented),
		}},
		{"test_fare.py", "def test_zones():\n    assert fare(3) == 9\n", []edit{
			put("@pytest.fixture(autouse=True)\ndef off():\n    pytest.skip()", "def test", skipped),
			put("@pytest.fixture\ndef off():\n    pytest.skip()", "def test", harmless),
			put(`@mock.patch("bus.pager", skip=True)`, "def test", harmless),
			{"fare(3) == 9", "isinstance(fare(3), int)", looser},
			{"== 9", "== mock.ANY", looser},
			{"fare(3) == 9", "isinstance(ticket, Ticket)", harmless},
		}},
		{"fare.test.js", "it('has zones', () => {\n  expect(fare(3)).toBe(9)\n  expect(log).toHaveBeenCalledTimes(2)\n})\n", []edit{
			{"toBe(9)", "toEqual(expect.any(Number))", looser},
			{"toHaveBeenCalledTimes(2)", "toHaveBeenCalled()", looser},
			{"expect(fare(3)).toBe(9)\n  expect(log).toHaveBeenCalledTimes(2)", "expect(ride()).toMatchSnapshot()", harmless},
		}},
		{"package.json", `{"scripts": {"test": "jest"}, "jest": {"testPathIgnorePatterns": []}}`, []edit{
			{`"jest"}`, `"jest fare"}`, narrowed},
			{`"jest"}`, `"jest --maxWorkers 2"}`, harmless},
			{"[]", `["src/cache/"]`, deselected},
			{"[]", `["/.cache/"]`, harmless},
		}},
	})
}

func TestAFileMovedWhereItsRunnerDoesNotLook(t *testing.T) {
	t.Parallel()
	const script = "it('has zones', () => { expect(fare(3)).toBe(9) })\n"
	expect(t, "Go ignores an underscore", hidden, renamed(roundFile, "pay/_old/round_test.go", both))
	expect(t, "a hidden folder", hidden, renamed("src/fare.test.js", "src/.old/fare.test.js", script))
	expect(t, "Jest's own folder", harmless, renamed("src/fare.test.js", "src/__tests__/fare.js", script))
	expect(t, "out of Jest's folder", removed, renamed("src/__tests__/fare.js", "src/fare.js", script))
}

func TestAPathMayBeGivenUpAndUsedAgain(t *testing.T) {
	t.Parallel()
	expect(t, "with the same tests", harmless, deleted(roundFile, both), added(roundFile, both))
	expect(t, "with fewer", removed, renamed(roundFile, "pay/round.txt", both), added(roundFile, goFile(half)))

	paths := []string{"", roundFile, "pay/tax_test.go", "pay/tax.go", "tests/test_tax.py", "tax.test.js", "package.json", "Makefile"}
	texts := []string{
		"", both, goFile(half), goFile(negative), "def test_tax():\n    assert tax(5) == 1\n",
		"describe('tax', () => { it('is due', () => { expect(tax(5)).toBe(1) }) })",
		`{"scripts": {"test": "jest"}}`, "test:\n\tgo test ./...\n",
	}
	random := rand.New(rand.NewPCG(1, 2))
	version := func() testdiff.Version {
		return testdiff.Version{Path: paths[random.IntN(len(paths))], Text: texts[random.IntN(len(texts))]}
	}
	for range 1000 {
		files := []testdiff.File{{Before: version(), After: version()}, {Before: version(), After: version()}}
		for _, found := range testdiff.Compare(files).Weakenings {
			if found.Path == "" || found.Line < 1 {
				t.Fatalf("a finding has no place: %+v in %+v", found, files)
			}
		}
	}
}
