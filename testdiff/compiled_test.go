package testdiff_test

var compiledSamples = []sample{
	{"pay/round_test.go", `package pay

func TestHalf(t *testing.T) {
	got, err := Round(2.5)
	require.NoError(t, err)
	if got != 3 {
		t.Errorf("got %d", got)
	}
	assert.Equal(t, "3.00", Format(got))
}

func TestSigns(t *testing.T) {
	for _, c := range []struct{ in, want int }{
		{-1, -1},
		{0, 0},
		{7, 1},
	} {
		t.Run(name(c), func(t *testing.T) {
			require.Equal(t, c.want, Sign(c.in))
		})
	}
}

var _ = Describe("ledger", func() {
	It("balances", func() { Expect(ledger.Sum()).To(Equal(10)) })
})
`, []edit{
		put(`t.Skip("flaky")`, "\tgot, err", skipped),
		put(`if testing.Short() { t.SkipNow() }`, "\tgot, err", skipped),
		put(`testenv.SkipIfRace(t)`, "\tgot, err", skipped),
		put(`reader.Skip(4)`, "\tgot, err", harmless),
		put(`if os.Getenv("CI") != "" { return }`, "\tgot, err", returns),
		put(`if c.in < 0 { continue }`, "\t\tt.Run", returns),
		put("//go:build ignore\n", "package pay", hidden),
		put("//go:build slow\n", "package pay", skipped),
		put("func TestMain(m *testing.M) {}", "func TestHalf", hidden),
		put("func TestMain(m *testing.M) { m.Run(); os.Exit(0) }", "func TestHalf", skipped),
		put("func TestMain(m *testing.M) { os.Exit(m.Run()) }", "func TestHalf", harmless),
		{"func TestHalf(t *testing.T) {", "func later(t *testing.T) { t.Skip() }\nfunc TestHalf(t *testing.T) {\nlater(t)", skipped},
		{"func TestSigns", "func testSigns", hidden},
		{"func TestHalf", "func Testhalf", hidden},
		{"func TestHalf", "func testHalfProvider", hidden},
		{"\t\t{0, 0},\n", "", caseGone},
		{"\t\t{0, 0},\n", "\t\t// {0, 0},\n", caseGone},
		{"{7, 1}", "{9, 1}", harmless},
		{"t.Errorf(", "t.Logf(", unchecked},
		{`"got %d"`, `"Round gave %d"`, harmless},
		{"got != 3", "got != 2", harmless},
		{`assert.Equal(t, "3.00", Format(got))`, `if old { assert.Equal(t, "3", Format(got)) } else { assert.Equal(t, "3.00", Format(got)) }`, harmless},
		{"got != 3", "got < 3", looser},
		{"got != 3", "false && got != 3", unchecked},
		{"if got != 3 {\n\t\tt.Errorf(\"got %d\", got)\n\t}", "require.Equal(t, 3, got)", harmless},
		{"\trequire.NoError(t, err)\n", "", unchecked},
		{"got, err := Round(2.5)\n\trequire.NoError(t, err)", "got, _ := Round(2.5)", unchecked},
		{"got, err := Round(2.5)\n\trequire.NoError(t, err)", "got := Round(2.5)", harmless},
		{`Equal(t, "3.00", Format(got))`, "NotEmpty(t, Format(got))", looser},
		{`Equal(t, "3.00", Format(got))`, `Contains(t, Format(got), "3")`, looser},
		{`Equal(t, "3.00", Format(got))`, "Equal(t, Format(got), Format(got))", trivial},
		{`assert.Equal(t, "3.00", Format(got))` + "\n}", "prints(t, got, \"3.00\")\n}\nfunc prints(t *testing.T, n int, want string) {\nassert.Equal(t, want, Format(n))\n}", harmless},
		{`It(`, `XIt(`, skipped},
		{`Describe(`, `FDescribe(`, focused},
		{`"balances",`, `"balances", Pending,`, skipped},
	}},
	{"src/test/java/StackTest.java", `import static org.junit.jupiter.api.Assertions.assertEquals;

class StackTest {
  @Test
  void pop() throws Exception {
    Stack<Character> stack = Stack.of('}', '"');
    assertEquals('"', stack.pop());
    assertThat(stack.items()).isNotNull().hasSize(1);
    verify(listener).popped();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 10, 1000})
  void grows(int size) {
    assertThrows(Overflow.class, () -> Stack.bounded(size).fill(size + 1));
  }
}
`, []edit{
		put(`@Disabled("flaky")`, "  void pop", skipped),
		put(`@org.junit.Ignore`, "class StackTest", skipped),
		put(`@DisabledOnOs(OS.LINUX)`, "  void pop", skipped),
		put(`@EnabledIfEnvironmentVariable(named = "SLOW", matches = "1")`, "  void pop", skipped),
		put(`@DisplayName("ignores nothing")`, "  void pop", harmless),
		put(`assumeTrue(false);`, "    Stack<", skipped),
		put(`Assumptions.assumeFalse(isCi());`, "    Stack<", skipped),
		put(`if (true) return;`, "    Stack<", returns),
		{"@Test", "@Test(enabled = false)", skipped},
		{"@Test", "@Test(expected = AssertionError.class)", mayFail},
		{"@Test", "@Test(timeout = 50)", harmless},
		{"  @Test\n", "", hidden},
		{"void pop", "private void pop", hidden},
		{"1, 10, 1000", "1, 10", caseGone},
		{".isNotNull().hasSize(1)", ".isNotNull()", looser},
		{`assertEquals('"', stack.pop())`, "assertNotNull(stack.pop())", looser},
		{`assertEquals('"', stack.pop())`, `assertThat(stack.pop()).isEqualTo('"')`, harmless},
		{"Overflow.class", "Exception.class", looser},
		{"    verify(listener).popped();\n", "", unchecked},
		{"import static org.junit.jupiter.api.Assertions.assertEquals;", "", harmless},
	}},
	{"src/test/kotlin/QueueTest.kt", "class QueueTest {\n  @Test fun `drains in order`() = runTest {\n" + `    val queue = queueOf("a${name("}")}")
    queue.drain() shouldBe listOf("a")
    assertEquals(0, queue.size)
  }
}

class QueueSpec : StringSpec({
  "starts empty" {
    Queue().depth shouldBe 0
  }
})
`, []edit{
		{"@Test fun", "@Ignore @Test fun", skipped},
		put("return@runTest", "    val queue", returns),
		{"    queue.drain() shouldBe listOf(\"a\")\n", "", unchecked},
		{`"starts empty"`, `"!starts empty"`, skipped},
		{`"starts empty"`, `"f:starts empty"`, focused},
		{`"starts empty"`, `"starts empty".config(enabled = false)`, skipped},
		{"drains in order", "keeps its order", harmless},
	}},
	{"Shop.Tests/BasketTests.cs", `namespace Shop.Tests;

public class BasketTests
{
    [Fact]
    public async Task Totals()
    {
        var basket = await Load(@"C:\baskets\""one"".json");
        Assert.Equal(12, basket.Total);
        basket.Lines.Skip(1).Should().HaveCount(2);
    }

    [Theory]
    [InlineData(0)]
    [InlineData(-5)]
    public void Refuses(int count) => Assert.Throws<ArgumentException>(() => new Basket().Add(count));
}
`, []edit{
		{"[Fact]", `[Fact(Skip = "flaky")]`, skipped},
		{"[Fact]", `[Test, Ignore("flaky")]`, skipped},
		{"[Fact]", `[TestMethod] [Ignore]`, skipped},
		{"[Fact]", `[Test, Explicit]`, skipped},
		{"[Fact]", `[Fact(DisplayName = "Totals")]`, harmless},
		{"[Fact]", "", hidden},
		{"[InlineData(-5)]", `[InlineData(-5, Skip = "later")]`, skipped},
		{"    [InlineData(-5)]\n", "", caseGone},
		put("Assert.Inconclusive();", "        var basket", skipped),
		put("Skip.If(IsLinux);", "        var basket", skipped),
		{"Assert.Equal(12, basket.Total)", "Assert.True(basket.Total > 0)", looser},
		{"Assert.Equal(12, basket.Total)", "basket.Total.Should().Be(12)", harmless},
		{"        Assert.Equal(12, basket.Total);\n", "#if false\n        Assert.Equal(12, basket.Total);\n#endif\n", unchecked},
		{"        basket.Lines.Skip(1).Should().HaveCount(2);\n", "", unchecked},
	}},
	{"src/lexer.rs", `pub fn first<'a>(text: &'a str) -> &'a str {
    assert!(!text.is_empty());
    &text[..1]
}

#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn takes_one() {
        let text = r#"{"a"#;
        assert_eq!(first(text), "{");
        assert!(first("b").is_ascii());
        assert!(verify(None).is_ok());
    }

    #[rstest]
    #[case("x")]
    #[case("yz")]
    fn is_short(#[case] text: &str) {
        assert_eq!(first(text).len(), 1);
    }
}
`, []edit{
		put(`#[ignore = "slow"]`, "    async fn", skipped),
		put(`#[cfg_attr(windows, ignore)]`, "    async fn", skipped),
		put(`#[cfg(feature = "slow")]`, "    async fn", skipped),
		put(`#[should_panic]`, "    async fn", mayFail),
		put(`return;`, "        let text", returns),
		{"        assert!(verify(None).is_ok());\n", "", unchecked},
		{"#[cfg(test)]", "#[cfg(all(test, any()))]", skipped},
		{"    #[tokio::test]\n", "", hidden},
		{"    #[case(\"yz\")]\n", "", caseGone},
		{`assert_eq!(first(text), "{")`, `assert_ne!(first(text), "")`, looser},
		{"        assert!(first(\"b\").is_ascii());\n", "", unchecked},
		{"    assert!(!text.is_empty());\n", "", harmless},
	}},
	{"Tests/RouteTests.swift", `final class RouteTests: XCTestCase {
    func testShortest() throws {
        let route = try plan(from: "A\(suffix(")"))")
        XCTAssertEqual(route.stops, 4)
    }
}

@Suite struct FareTests {
    @Test("Fares", arguments: [1, 2, 9])
    func rises(zone: Int) async {
        #expect(fare(zone) == zone * 2)
        #expect(fare(zone).isPayable)
    }
}
`, []edit{
		put(`throw XCTSkip("flaky")`, "        let route", skipped),
		put(`try XCTSkipIf(isCI)`, "        let route", skipped),
		put(`XCTExpectFailure("later")`, "        let route", mayFail),
		{"func testShortest", "private func testShortest", hidden},
		{`"Fares",`, `"Fares", .disabled("flaky"),`, skipped},
		{`"Fares",`, `"Fares", .enabled(if: isMac),`, skipped},
		{"@Suite", "@Suite(.disabled())", skipped},
		{"#expect(fare(zone).isPayable)", "withKnownIssue { #expect(fare(zone).isPayable) }", mayFail},
		{"1, 2, 9", "1, 2", caseGone},
		{"XCTAssertEqual(route.stops, 4)", "XCTAssertNotNil(route.stops)", looser},
		{"        #expect(fare(zone).isPayable)\n", "", unchecked},
		{"#expect(fare(zone).isPayable)", "#expect(true)", trivial},
	}},
	{"tests/ring_test.cc", `#include <gtest/gtest.h>
namespace {
TEST_F(RingTest, Wraps) {
  Ring ring(R"x(a)")x", 1'000);
  EXPECT_EQ(ring.at(1000), 'a');
  EXPECT_NEAR(ring.load(), 0.5, 0.001) << "load";
}

TEST_CASE("ring empties", "[ring]") {
  SECTION("once") { REQUIRE(drain(ring) == 2); }
  SECTION("twice") { CHECK_FALSE(redrain(ring)); }
}

void test_clear(void) { TEST_ASSERT_EQUAL(0, clear()); }
int main() { RUN_TEST(test_clear); }
}
`, []edit{
		{"Wraps", "DISABLED_Wraps", skipped},
		{"RingTest", "DISABLED_RingTest", skipped},
		put(`GTEST_SKIP() << "flaky";`, "  Ring ring", skipped),
		put(`SKIP("flaky");`, `  SECTION("once")`, skipped),
		{`"[ring]"`, `"[ring][.]"`, skipped},
		{`"[ring]"`, `"[ring][!mayfail]"`, mayFail},
		{`"[ring]"`, `"[ring][fast]"`, harmless},
		{`empties", "[ring]"`, `empties" * doctest::skip()`, skipped},
		{"  SECTION(\"twice\") { CHECK_FALSE(redrain(ring)); }\n", "", removed},
		{"RUN_TEST(test_clear);", "", caseGone},
		{"EXPECT_EQ(ring.at(1000), 'a')", "EXPECT_GE(ring.at(1000), 'a')", looser},
		{"EXPECT_EQ(", "ASSERT_EQ(", harmless},
		{"0.001", "0.4", looser},
		{"0.5,", "0.6,", harmless},
	}},
}
