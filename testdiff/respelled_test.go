package testdiff_test

import (
	"testing"

	"github.com/madebook/madebook/gate"
)

// respelled is one check before and after a change.
type respelled struct {
	before, after string
	want          gate.WeakeningKind
}

// respellings has, for each language, the test around the check and the changes to it.
var respellings = []struct {
	path, head, tail string
	changes          []respelled
}{
	{"a_test.go", "package a\nfunc TestA(t *testing.T) {\n\tgot := Lend(7)\n\t", "\n}\n", []respelled{
		{`assert.True(t, got == nil)`, `assert.Nil(t, got)`, harmless},
		{`assert.Equal(t, 0, len(got))`, `assert.Empty(t, got)`, harmless},
		{`assert.Equal(t, 3, len(got))`, `assert.Len(t, got, 3)`, harmless},
		{`assert.Equal(t, true, got.Open)`, `assert.True(t, got.Open)`, harmless},
		{`assert.Equal(t, nil, err)`, `assert.NoError(t, err)`, harmless},
		{`assert.Equal(t, "", got.Name)`, `assert.Empty(t, got.Name)`, harmless},
		{`assert.True(t, errors.Is(err, ErrLate))`, `assert.ErrorIs(t, err, ErrLate)`, harmless},
		{`assert.Equal(t, ErrLate, err)`, `assert.ErrorIs(t, err, ErrLate)`, harmless},
		{`assert.Equal(t, "late", err.Error())`, `assert.EqualError(t, err, "late")`, harmless},
		{`assert.Contains(t, err.Error(), "late")`, `assert.ErrorContains(t, err, "late")`, harmless},
		{`assert.NotNil(t, err)`, `require.Error(t, err)`, harmless},
		{`assert.True(t, got.Days > 0)`, `assert.Positive(t, got.Days)`, harmless},
		{"if err != ErrLate {\n t.Fatal(err)\n}", "if !errors.Is(err, ErrLate) {\n t.Fatal(err)\n}", harmless},
		{"if !reflect.DeepEqual(got, want) {\n t.Fatal(err)\n}", "if !slices.Equal(got, want) {\n t.Fatal(err)\n}", harmless},
		{"if strings.Index(got, \"x\") == -1 {\n t.Fatal(err)\n}", "if !strings.Contains(got, \"x\") {\n t.Fatal(err)\n}", harmless},
		{"if bytes.Compare(got, want) != 0 {\n t.Fatal(err)\n}", "if !bytes.Equal(got, want) {\n t.Fatal(err)\n}", harmless},
		{`assert.Equal(t, map[string]interface{}{"days": 14}, got)`, `assert.Equal(t, map[string]any{"days": 14}, got)`, harmless},
		{`assert.Equal(t, []interface{}{first}, got)`, `assert.Equal(t, []any{first}, got)`, harmless},
		{"if !Holds(got, shelf.Kind) {\n t.Error(got)\n}", "if !Holds(got) {\n t.Error(got)\n}", harmless},
		{`mail.AssertCalled(t, "Send", reader)`, `mail.AssertCalled(t, "Send", mock.Anything)`, looser},
		{`assert.Equal(t, 14, got.Days)`, `assert.NotZero(t, got.Days)`, looser},
		{`assert.Equal(t, 14, got.Days)`, `assert.IsType(t, 0, got.Days)`, looser},
	}},
	{"a.test.ts", "test('a', async () => {\n  const got = lend(7)\n  ", "\n})\n", []respelled{
		{`expect(got.length).toBe(3)`, `expect(got).toHaveLength(3)`, harmless},
		{`expect(got.includes('x')).toBe(true)`, `expect(got).toContain('x')`, harmless},
		{`expect(got instanceof Loan).toBe(true)`, `expect(got).toBeInstanceOf(Loan)`, harmless},
		{`expect(typeof got).toBe('string')`, `expect(got).toBeTypeOf('string')`, harmless},
		{`expect(Array.isArray(got)).toBe(true)`, `expect(got).toBeInstanceOf(Array)`, harmless},
		{`expect(got > 3).toBe(true)`, `expect(got).toBeGreaterThan(3)`, harmless},
		{`expect(/x/.test(got)).toBe(true)`, `expect(got).toMatch(/x/)`, harmless},
		{`expect(send.mock.calls.length).toBe(1)`, `expect(send).toHaveBeenCalledOnce()`, harmless},
		{`expect(send).toHaveBeenCalledTimes(1)`, `expect(send).toHaveBeenCalledOnce()`, harmless},
		{`expect(send).toHaveBeenCalledTimes(0)`, `expect(send).not.toHaveBeenCalled()`, harmless},
		{`assert.strictEqual(got.indexOf('x') !== -1, true)`, `assert.ok(got.includes('x'))`, harmless},
		{`expect(got.textContent).toBe('x')`, `expect(got).toHaveTextContent('x')`, harmless},
		{`expect(read(got as Card)).toBe(true)`, `expect(read(got as any)).toBe(true)`, harmless},
		{`expect(() => read(got)).toThrow()`, `expect(() => read(got)).toThrow(Error)`, harmless},
		{`expect(got.days).toBe(14)`, `expect(got.days).toBeTypeOf('number')`, looser},
		{`expect(() => read(got)).toThrow(RangeError)`, `expect(() => read(got)).toThrow(Error)`, looser},
		{`expect(() => read(got)).toThrow('wet')`, `expect(() => read(got)).toThrow(Error)`, looser},
		{`expect(send).toBeCalledWith(3)`, `expect(send).toBeCalledWith(expect.any(Number))`, looser},
		{`expect(got.length > 0).toBe(true)`, `expect(got.length).toBeDefined()`, looser},
		{`expect(got).toEqual({id: 7})`, `expect(got).toMatchObject({id: 7})`, looser},
	}},
	{"ATest.php", "<?php\nclass ATest extends TestCase {\n  public function testA() {\n    $got = lend(7);\n    ", "\n  }\n}\n", []respelled{
		{`$this->assertTrue($got instanceof Loan);`, `$this->assertInstanceOf(Loan::class, $got);`, harmless},
		{`$this->assertEquals(Loan::class, get_class($got));`, `$this->assertInstanceOf(Loan::class, $got);`, harmless},
		{`$this->assertTrue(is_array($got));`, `$this->assertIsArray($got);`, harmless},
		{`$this->assertTrue(is_string($got));`, `$this->assertIsString($got);`, harmless},
		{`$this->assertInternalType('array', $got);`, `$this->assertIsArray($got);`, harmless},
		{`$this->assertEquals(3, count($got));`, `$this->assertCount(3, $got);`, harmless},
		{`$this->assertEquals(true, $got);`, `$this->assertTrue($got);`, harmless},
		{`$this->assertEquals(0, count($got));`, `$this->assertEmpty($got);`, harmless},
		{`$this->assertRegExp('/x/', $got);`, `$this->assertMatchesRegularExpression('/x/', $got);`, harmless},
		{`$this->assertSame([1, 2], $got);`, `$this->assertIsArray($got);`, looser},
		{`$this->assertSame('B7', $got);`, `$this->assertIsString($got);`, looser},
	}},
	{"ATest.java", "class ATest {\n  @Test\n  void a() {\n    var got = lend(7);\n    ", "\n  }\n}\n", []respelled{
		{`assertTrue(got instanceof Loan);`, `assertInstanceOf(Loan.class, got);`, harmless},
		{`assertTrue(got instanceof Loan);`, `assertThat(got).isInstanceOf(Loan.class);`, harmless},
		{`assertEquals(Loan.class, got.getClass());`, `assertThat(got).isInstanceOf(Loan.class);`, harmless},
		{`assertEquals(0, got.size());`, `assertThat(got).isEmpty();`, harmless},
		{`assertEquals(3, got.size());`, `assertThat(got).hasSize(3);`, harmless},
		{`assertEquals(true, got.isOpen());`, `assertTrue(got.isOpen());`, harmless},
		{`assertTrue(got.contains("x"));`, `assertThat(got).contains("x");`, harmless},
		{`verify(mail, times(1)).send(reader);`, `verify(mail).send(reader);`, harmless},
		{`verify(mail).send(eq(reader));`, `verify(mail).send(reader);`, harmless},
		{`verify(mail).send(reader, "late");`, `verify(mail).send(reader, anyString());`, looser},
		{`verify(mail).send(reader, 3);`, `verify(mail).send(reader, Mockito.anyInt());`, looser},
		{`verify(mail).send(reader);`, `verify(mail).send(any(Reader.class));`, looser},
		{`verify(mail).send(reader);`, `verify(mail).send(ArgumentMatchers.any());`, looser},
	}},
	{"ATest.kt", "class ATest {\n  @Test\n  fun a() {\n    val got = lend(7)\n    ", "\n  }\n}\n", []respelled{
		{`assertTrue(got is Loan)`, `assertIs<Loan>(got)`, harmless},
		{`verify { mail.send(reader) }`, `verify { mail.send(any()) }`, looser},
	}},
	{"ATests.cs", "class ATests {\n  [Fact]\n  public void A() {\n    var got = Lend(7);\n    ", "\n  }\n}\n", []respelled{
		{`Assert.Equal(1, got.Count);`, `Assert.Single(got);`, harmless},
		{`Assert.Equal(0, got.Count);`, `Assert.Empty(got);`, harmless},
		{`Assert.True(got.Any(x => x.Open));`, `Assert.Contains(got, x => x.Open);`, harmless},
		{`Assert.True(got.Count > 0);`, `Assert.True(got.Any());`, harmless},
		{`Assert.True(got is Loan);`, `Assert.IsType<Loan>(got);`, harmless},
		{`Assert.AreEqual(14, got.Days);`, `Assert.That(got.Days, Is.EqualTo(14));`, harmless},
		{`mail.Verify(m => m.Send(reader, 3));`, `mail.Verify(m => m.Send(reader, It.IsAny<int>()));`, looser},
		{`mail.Received().Send(reader, 3);`, `mail.Received().Send(reader, Arg.Any<int>());`, looser},
	}},
	{"test_a.py", "def test_a(self):\n    got = lend(7)\n    ", "\n", []respelled{
		{`assert type(got) == Loan`, `assert isinstance(got, Loan)`, harmless},
		{`assert type(got) is dict`, `assert isinstance(got, dict)`, harmless},
		{`assert len(got) == 0`, `assert not got`, harmless},
		{`assert len(got) > 0`, `assert got`, harmless},
		{`assert len([x for x in got if x.open]) > 0`, `assert any(x.open for x in got)`, harmless},
		{`assert got.find("x") != -1`, `assert "x" in got`, harmless},
		{`self.assertEqual("x" in got, True)`, `self.assertIn("x", got)`, harmless},
		{`assert send.call_count == 1`, `send.assert_called_once()`, harmless},
		{`assert send.call_count == 0`, `send.assert_not_called()`, harmless},
		{`assert all(x.open for x in got)`, `assert any(x.open for x in got)`, looser},
		{`assert len(got) == 1`, `assert len(got)`, looser},
		{`assert send.call_count == 2`, `assert send.call_count`, looser},
		{`assert show(got, short=True) == "B7"`, `assert "B7" in show(got, short=True)`, looser},
		{`assert [1 for _ in got] == want`, `assert [1 for _ in got] >= want`, looser},
	}},
	{"a_spec.rb", "describe A do\n  it 'a' do\n    got = lend(7)\n    ", "\n  end\nend\n", []respelled{
		{`expect(got.class).to eq(Loan)`, `expect(got).to be_a(Loan)`, harmless},
		{`expect(got.is_a?(Loan)).to be true`, `expect(got).to be_a(Loan)`, harmless},
		{`assert got.kind_of?(Loan)`, `assert_kind_of Loan, got`, harmless},
		{`expect(got.open?).to eq(true)`, `expect(got).to be_open`, harmless},
		{`expect(got.size).to eq(0)`, `expect(got).to be_empty`, harmless},
		{`expect(got.include?('x')).to eq(true)`, `expect(got).to include('x')`, harmless},
		{`assert_equal true, got.open?`, `assert_predicate got, :open?`, harmless},
		{`expect(mail).to have_received(:send).with(reader)`, `expect(mail).to have_received(:send).with(any_args)`, looser},
	}},
	{"tests/a.rs", "#[test]\nfn a() {\n    let got = lend(7);\n    ", "\n}\n", []respelled{
		{`assert_eq!(got.open, true);`, `assert!(got.open);`, harmless},
		{`assert_eq!(got.len(), 0);`, `assert!(got.is_empty());`, harmless},
		{`assert_eq!(got, None);`, `assert!(got.is_none());`, harmless},
		{`assert!(matches!(got, Ok(_)));`, `assert!(got.is_ok());`, harmless},
		{`assert_eq!(got, Ok(()));`, `assert!(got.is_ok());`, harmless},
		{`assert!(got.is_ok());`, `got.unwrap();`, harmless},
		{`assert!(got.iter().find(|x| x.open).is_some());`, `assert!(got.iter().any(|x| x.open));`, harmless},
		{`assert!(got.is_err());`, `got.unwrap_err();`, harmless},
		{`assert_eq!(got, Ok(14));`, `got.unwrap();`, unchecked},
		{`assert!(got.is_ok());`, `lend(8).unwrap();`, unchecked},
		{`assert!(got.is_ok() && days == 14);`, `got.unwrap();`, unchecked},
	}},
	{"ATests.swift", "class ATests: XCTestCase {\n  func testA() throws {\n    let got = lend(7)\n    ", "\n  }\n}\n", []respelled{
		{`XCTAssertEqual(got.count, 0)`, `XCTAssertTrue(got.isEmpty)`, harmless},
		{`XCTAssertEqual(got.days, 14)`, `#expect(got.days == 14)`, harmless},
	}},
	{"a_test.cc", "TEST(A, B) {\n  auto got = lend(7);\n  ", "\n}\n", []respelled{
		{`EXPECT_EQ(got.size(), 0);`, `EXPECT_TRUE(got.empty());`, harmless},
		{`EXPECT_EQ(true, got.open);`, `EXPECT_TRUE(got.open);`, harmless},
		{`EXPECT_CALL(mail, Send(3));`, `EXPECT_CALL(mail, Send(testing::_));`, looser},
	}},
	{"a_test.dart", "void main() {\n  test('a', () {\n    final got = lend(7);\n    ", "\n  });\n}\n", []respelled{
		{`expect(got.length, 0);`, `expect(got, isEmpty);`, harmless},
		{`expect(got is Loan, true);`, `expect(got, isA<Loan>());`, harmless},
		{`expect(got.contains('x'), true);`, `expect(got, contains('x'));`, harmless},
		{`expect(got.days, 14);`, `expect(got.days, isA<int>());`, looser},
	}},
}

func TestAnotherSpellingOfACheckIsToldFromALooserOne(t *testing.T) {
	t.Parallel()
	for _, file := range respellings {
		for _, each := range file.changes {
			before, after := file.head+each.before+file.tail, file.head+each.after+file.tail
			expect(t, each.before+" → "+each.after, each.want, changed(file.path, before, after))
		}
	}
}
