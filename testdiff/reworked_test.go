package testdiff_test

import "testing"

func TestAnExpectationThatIsReversed(t *testing.T) {
	t.Parallel()
	const goChecks = "\tif err != nil {\n\t\tt.Fatal(err)\n\t}\n\tif loan.Days != 14 {\n\t\tt.Error(loan)\n\t}\n" +
		"\tif loan.Desk != \"north\" {\n\t\tt.Error(loan)\n\t}\n"
	const gomega = "\tExpect(err).NotTo(HaveOccurred())\n\tExpect(loans).To(HaveLen(1))\n\tExpect(loans[0].Days).To(Equal(14))\n"
	trySamples(t, []sample{
		{"loan_test.go", "package desk\n\nfunc TestLend(t *testing.T) {\n\tloan, err := Lend(7)\n" + goChecks + "}\n", []edit{
			{goChecks, "\tif err == nil {\n\t\tt.Fatal(\"lent\")\n\t}\n", harmless},
			{goChecks, "\tif err != nil {\n\t\tt.Fatal(err)\n\t}\n\tif loan != nil {\n\t\tt.Error(loan)\n\t}\n", harmless},
			{goChecks, "\tif err != nil {\n\t\tt.Fatal(err)\n\t}\n\tif loan.Days != 21 {\n\t\tt.Error(loan)\n\t}\n", unchecked},
			{"if loan.Days != 14", "if _, ok := Due(); !ok", harmless},
		}},
		{"desk_test.go", "package desk\n\nvar _ = It(\"lends\", func() {\n\tloans, err := Lend(7)\n" + gomega + "})\n", []edit{
			{gomega, "\tExpect(err).To(HaveOccurred())\n", harmless},
			{gomega, "\tExpect(err).NotTo(HaveOccurred())\n\tExpect(loans).To(HaveLen(0))\n", harmless},
			{gomega, "\tExpect(err).NotTo(HaveOccurred())\n\tExpect(loans).To(HaveLen(2))\n", unchecked},
		}},
		{"test/desk_test.dart", "void main() {\n  test('lends', () {\n    expect(desk.loans, hasLength(1));\n" +
			"    expect(desk.loans.first.days, 14);\n  });\n}\n", []edit{
			{"hasLength(1));\n    expect(desk.loans.first.days, 14);", "isEmpty);", harmless},
			{"hasLength(1));\n    expect(desk.loans.first.days, 14);", "hasLength(3));", unchecked},
		}},
	})
}

func TestChecksThatAreFoldedTogether(t *testing.T) {
	t.Parallel()
	const lines = "    assert 'Emma' in shelf\n    assert 'Dune' in shelf\n    assert 'Ubik' in shelf\n"
	const pair = "    assert row == 'B'\n    assert place.label == 'top'\n"
	const plain = "\tif Fine(3) != 30 {\n\t\tt.Error()\n\t}\n\tif Fine(late) != cap {\n\t\tt.Error()\n\t}\n"
	const table = "\tcases := []example{{a, b}, {c, d}, {e, f}}\n\tfor _, each := range cases {\n" +
		"\t\tif got := each.run(); got != each.want {\n\t\t\tt.Error()\n\t\t}\n\t}\n"
	const examples = "  it 'is cached' do\n    expect(headers['age']).to eq(60)\n  end\n"
	trySamples(t, []sample{
		{"test_shelf.py", "def test_titles():\n    shelf = stock()\n" + lines + "\ndef test_place():\n    row, place = find(7)\n" + pair, []edit{
			{lines, "    for title in TITLES:\n        assert title in shelf\n", harmless},
			{lines, "    for clerk in STAFF:\n        assert clerk.awake\n", unchecked},
			{pair, "    assert find(7) == ('B', 'top')\n", harmless},
		}},
		{"fine_test.go", "package desk\n\nfunc TestFine(t *testing.T) {\n" + plain + "}\n", []edit{{plain, table, harmless}}},
		{"page_spec.rb", "describe Page do\n" + examples + "  it 'loads' do\n    expect(status).to eq(200)\n  end\nend\n", []edit{
			{examples, "  it_behaves_like 'a public page'\n", harmless},
			{examples, "", removed},
		}},
	})
}

func TestAnEditedNeighbourDoesNotStandInForARemovedTest(t *testing.T) {
	t.Parallel()
	const first = "def test_lends():\n    loan = desk.lend(book, reader)\n    assert loan.days == 14\n"
	const second = "\ndef test_marks():\n    loan = desk.lend(book, reader)\n    assert book.is_out\n"
	trySamples(t, []sample{{"test_desk.py", first + second, []edit{
		{"14\n" + second, "21\n", removed},
		{"14\n" + second, "14\n    assert book.is_out\n", harmless},
	}}})
}

func TestARunOfRewordedTests(t *testing.T) {
	t.Parallel()
	expect(t, "each is in its place", harmless, changed("menu_test.rb",
		"test 'left key picks a title' do\n  assert a.b?('one')\nend\ntest 'right key picks a title' do\n  assert c.d?('two')\nend\n",
		"test 'left key fills in a title' do\n  assert_field e\nend\ntest 'right key fills in a title' do\n  assert_field f\nend\n"))
}

func TestWhatOnlyLooksWeaker(t *testing.T) {
	t.Parallel()
	trySamples(t, []sample{
		{"mail.test.js", "test('is quiet', (t) => {\n  expect(send).not.toHaveBeenCalledWith('late', 3)\n})\n", []edit{
			{"toHaveBeenCalledWith('late', 3)", "toHaveBeenCalled()", harmless},
			{"test(", "test.cb(", harmless},
		}},
		{"test_ids.py", "import pytest\n\ndef test_ids():\n    assert set([b.id for b in books]) == {7}\n    assert due(loan) is False\n" +
			"    made = [lend(b) for b in books]\n    for each in made:\n        assert each.open\n", []edit{
			{"set([b.id for b in books])", "{b.id for b in books}", harmless},
			{"due(loan)", "due(loan, day or 1)", harmless},
			{"is False", "is False or offline", looser},
			{"for each in made", "for each in listed()", harmless},
			put("SLOW: Final = pytest.mark.skipif(CI, reason='slow')", "def test_ids", harmless),
		}},
		{"test_twice.py", "def test_fee():\n    assert fee() == 2\n    if weekend:\n        assert fee() == 2\n", []edit{
			{"== 2", "== 3", harmless},
		}},
		{"DeskTest.php", "<?php\nclass DeskTest extends TestCase {\n  public function testLends() {\n" +
			"    $db->expects($this->once())->method('table')->willReturn($loans);\n" +
			"    $log->expects($this->any())->method('note');\n    $mail->expects($this->once())->method('send');\n  }\n}\n", []edit{
			{"$db->expects($this->once())->method('table')->willReturn($loans);", "", harmless},
			{"$log->expects($this->any())->method('note');", "", harmless},
			{"$mail->expects($this->once())->method('send');", "", unchecked},
		}},
		{"tests/paths.rs", "#[test]\nfn paths() {\n    assert!(home().exists());\n}\n#[cfg(unix)]\nfn links() {\n    assert!(link());\n}\n", []edit{
			put("    links();", "    assert!(home", harmless),
		}},
	})
}

func TestACopyOfAFrameworkHoldsNoTests(t *testing.T) {
	t.Parallel()
	const text = "TEST_CASE(\"opens\") {\n  REQUIRE(push(7) == 1);\n}\n"
	expect(t, "the framework", harmless, deleted("tests/catch.hpp", text))
	expect(t, "a test named like it", removed, deleted("tests/catch_test.cpp", text))
}

func TestOtherWaysToWriteTestsAndCases(t *testing.T) {
	t.Parallel()
	const second = "TEST_IMPL(closes) {\n  ASSERT_EQ(0, shut(door));\n}\n"
	trySamples(t, []sample{
		{"test/test-door.c", "TEST_IMPL(opens) {\n  ASSERT_EQ(1, push(7));\n}\n" + second, []edit{
			{second, "", removed},
			put(`  RETURN_SKIP("stuck");`, "  ASSERT_EQ(1", skipped),
		}},
		{"FineTest.java", "class FineTest {\n  @ParameterizedTest\n  @CsvSource(nullValues = \"-\", textBlock = \"\"\"\n    1, 10\n    2, 20\n" +
			"    \"\"\")\n  void fines(int days, int cents) { assertEquals(cents, fine(days)); }\n}\n", []edit{
			{"    2, 20\n", "", caseGone},
			{"2, 20", "2, 25", harmless},
			{"@ParameterizedTest\n  @CsvSource(nullValues = \"-\", textBlock = \"\"\"\n    1, 10\n    2, 20\n    \"\"\")",
				"static Stream<Arguments> all() { return Stream.of(arguments(ONE, LOW), arguments(TWO, HIGH)); }\n" +
					"  @ParameterizedTest\n  @MethodSource(\"all\")", harmless},
			{"nullValues = \"-\", ", "", harmless},
		}},
	})
}
