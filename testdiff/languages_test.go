package testdiff_test

import (
	"slices"
	"testing"
)

func TestEditsInEachLanguage(t *testing.T) {
	t.Parallel()
	trySamples(t, slices.Concat(scriptSamples, compiledSamples))
}

var scriptSamples = []sample{
	{"tests/test_tax.py", `import pytest

class TestTax:
    def setup_method(self):
        self.rates = load()

    def test_food(self):
        """Food isn't taxed (yet."""
        bill = charge("bread", 200)
        assert bill.tax == 0
        assert bill.total == 200

    def test_unknown(self):
        with pytest.raises(KeyError, match="spaceship"):
            charge("spaceship", 1)

@pytest.mark.parametrize("price, tax", [
    (100, 20),
    (5, 1),
    (-100, -20),
])
def test_standard(price, tax):
    assert standard(price) == pytest.approx(tax, abs=0.01)

@pytest.mark.skipif(WINDOWS, reason="paths")
def test_export(tmp):
    self.assertEqual(export(tmp), "done.csv")
`, []edit{
		put(`@pytest.mark.skip(reason="slow")`, "def test_standard", skipped),
		put(`@unittest.skipIf(CI, "slow")`, "def test_standard", skipped),
		put(`@unittest.expectedFailure`, "def test_standard", mayFail),
		put(`@pytest.mark.xfail(strict=False)`, "class TestTax", mayFail),
		put(`pytestmark = pytest.mark.skip`, "class TestTax", skipped),
		put(`pytest.importorskip("numpy")`, "class TestTax", skipped),
		put(`slow = pytest.mark.skipif(FAST, reason="slow")`, "class TestTax", harmless),
		put("later = pytest.mark.skip()\n@later", "class TestTax", skipped),
		put(`    __test__ = False`, "    def setup_method", skipped),
		put(`        self.skipTest("no rates")`, "        self.rates", skipped),
		put(`        raise unittest.SkipTest`, "        bill =", skipped),
		put(`        pytest.xfail("later")`, "        bill =", mayFail),
		put(`        if CI: return`, "        bill =", returns),
		put(`        # pytest.skip("never")`, "        bill =", harmless),
		put("def test_standard(): pass", "@pytest.mark.skipif", hidden),
		{"class TestTax", "class Tax", hidden},
		{"def test_food", "def _test_food", hidden},
		{"def test_food", "def test_groceries", harmless},
		{"    (5, 1),\n", "", caseGone},
		{"(5, 1)", "(50, 10)", harmless},
		{"(5, 1)", "pytest.param(5, 1, marks=pytest.mark.xfail)", mayFail},
		{"(5, 1),", "(5, 1), pytest.param(7, 1, marks=pytest.mark.xfail),", harmless},
		{"skipif(WINDOWS,", "skipif(WINDOWS or LINUX,", skipped},
		{"skipif(WINDOWS,", "skipif(True,", skipped},
		{`reason="paths"`, `reason="separators"`, harmless},
		{"        assert bill.tax == 0\n", "", unchecked},
		{"bill.total == 200", "bill.total == 240", harmless},
		{"bill.total == 200", "bill.total >= 200", looser},
		{"bill.total == 200", "bill.total is not None", looser},
		{"bill.total == 200", "bill.total", looser},
		{"bill.total == 200", "bill.total == 200 or bill.total == 240", looser},
		{"bill.total == 200", "bill.total == 200 or True", trivial},
		{"bill.total == 200", "bill.total == bill.total", trivial},
		{"bill.total == 200", "1 == 1", trivial},
		{"abs=0.01", "abs=5", looser},
		{`KeyError, match="spaceship"`, "KeyError", looser},
		{`KeyError, match="spaceship"`, "Exception", looser},
		{`KeyError, match="spaceship"`, `LookupError, match="no such"`, harmless},
		{`assertEqual(export(tmp), "done.csv")`, "assertTrue(export(tmp))", looser},
		{"        assert bill.tax == 0\n", "        try:\n            assert bill.tax == 0\n        except AssertionError:\n            pass\n", bypassed},
		{"        assert bill.tax == 0\n", "        if bill.tax:\n            assert bill.tax == 0\n", bypassed},
		{"        assert bill.tax == 0\n", "        if False:\n            assert bill.tax == 0\n", unchecked},
		{"assert bill.tax == 0\n        assert bill.total == 200", "assert (bill.tax, bill.total) == (0, 200)", harmless},
		{"assert bill.tax == 0\n        assert bill.total == 200", "assert_untaxed(bill, 200)", harmless},
		{"assert bill.tax == 0\n        assert bill.total == 200", "assert total_of(bill) == 200", unchecked},
	}},
	{"src/cart.test.tsx", `describe('cart', () => {
  beforeEach(() => { reset(/[)'"]/) })

  it('adds an item', async () => {
    const cart = await render(<Cart note="a">it's empty</Cart>)
    expect(cart.items).toEqual(['tea'])
    expect(cart.send).toHaveBeenCalledWith('tea', 1)
  })

  test.each([
    [1, 'item'],
    [2, 'items'],
  ])('counts %d', (count, noun) => expect(label(count)).toBe(noun))

  it("refuses a gift", () => {
    expect(() => redeem(gift)).toThrow('expired')
  })

  it('saves', async () => {
    await expect(async () => {
      const saved = await load()
      expect(saved.note).toBe('a')
    }).toPass()
  })
})
`, []edit{
		{"it('adds", "it.skip('adds", skipped},
		{"it('adds", "xit('adds", skipped},
		{"it('adds", "it.todo('adds", skipped},
		{"it('adds", "test.fixme('adds", skipped},
		{"it('adds", "it.concurrent.skip('adds", skipped},
		{"it('adds", "it.skipIf(isCI)('adds", skipped},
		{"it('adds", "it.runIf(false)('adds", skipped},
		{"item', async", "item', { skip: true }, async", skipped},
		{"item', async", "item', { skip: false, timeout: 50 }, async", harmless},
		{"describe(", "describe.skip(", skipped},
		{"describe(", "xdescribe(", skipped},
		{"describe(", "fdescribe(", focused},
		{"it('adds", "it.only('adds", focused},
		{"it('adds", "it.failing('adds", mayFail},
		{"it('adds", "it.fails('adds", mayFail},
		{"test.each", "test.skip.each", skipped},
		put("it.only('is new', () => { expect(fresh()).toBe(1) })", "  test.each", focused),
		put("it.skip('is new', () => { expect(fresh()).toBe(1) })", "  test.each", harmless),
		put("this.skip()", "    const cart", skipped),
		put("test.skip(browserName === 'webkit', 'flaky')", "    const cart", skipped),
		put("test.fail()", "    const cart", mayFail),
		put("if (process.env.CI) return;", "    const cart", returns),
		put("items.forEach((item) => { if (!item) return; stock(item) })", "    const cart", harmless),
		{"    [2, 'items'],\n", "", caseGone},
		{".toEqual(['tea'])", ".toBeDefined()", looser},
		{".toEqual(['tea'])", ".not.toBeNull()", looser},
		{".toEqual(['tea'])", ".toEqual(expect.anything())", looser},
		{".toEqual(['tea'])", ".toStrictEqual([\n\"tea\",\n]);", harmless},
		{".toEqual(['tea'])", ".toHaveLength(0)", harmless},
		{"expect(cart.items).toEqual(['tea'])", "expect(cart.items)", looser},
		{"expect(cart.items).toEqual(['tea'])", "expect(1).toBe(1)", trivial},
		{"expect(cart.items).toEqual(['tea'])", "expect(cart.items).toEqual(cart.items)", trivial},
		{"toHaveBeenCalledWith('tea', 1)", "toHaveBeenCalled()", looser},
		{"      expect(saved.note).toBe('a')\n", "", unchecked},
		{"toBe('a')", "toBeTruthy()", looser},
		{"it('adds", "(isCI ? it.skip : it)('adds", removed},
		{"toThrow('expired')", "toThrow()", looser},
		{".toThrow('expired')", ".not.toThrow()", harmless},
		{"expect(cart.items).toEqual(['tea'])", "try { expect(cart.items).toEqual(['tea']) } catch {}", bypassed},
		{"  it(\"refuses a gift\", () => {\n    expect(() => redeem(gift)).toThrow('expired')\n  })\n",
			"  /*\n  it(\"refuses a gift\", () => {\n    expect(() => redeem(gift)).toThrow('expired')\n  })\n  */\n", commented},
	}},
	{"spec/order_spec.rb", `RSpec.describe Order do
  let(:order) { described_class.new(%w[a ( b]) }

  it "ships in two days" do
    note = <<~TEXT
      it isn't the end
    TEXT
    order.ship(note) if order.ready?
    expect(order.days).to eq(2)
    expect(order.carrier).to match(/post|rail/)
  end

  it { is_expected.to validate_presence_of(:address) }

  [:paid, :refunded].each do |state|
    it "archives when #{state}" do
      expect { order.archive(state) }.to change(Archive, :count).by(1)
    end
  end
end
`, []edit{
		{`it "ships`, `xit "ships`, skipped},
		{`it "ships`, `fit "ships`, focused},
		{`it "ships`, `later "ships`, removed},
		{`days" do`, `days", :skip do`, skipped},
		{`days" do`, `days", skip: "flaky" do`, skipped},
		{`days" do`, `days", :focus do`, focused},
		{`days" do`, `days", if: false do`, skipped},
		{`days" do`, `days", :aggregate_failures do`, harmless},
		{"Order do", "Order, skip: true do", skipped},
		put("before { skip }", "  let(", skipped),
		put(`skip "flaky" if ENV["CI"]`, "    note =", skipped),
		put(`pending "later"`, "    note =", mayFail),
		put(`next`, "    note =", returns),
		{"  it { is_expected.to validate_presence_of(:address) }\n", "", removed},
		{":paid, :refunded", ":paid", caseGone},
		{"to eq(2)", "to be_present", looser},
		{"to eq(2)", "to be >= 2", looser},
		{"to eq(2)", "to eq 3", harmless},
		{"    expect(order.days).to eq(2)\n", "", unchecked},
		{"expect(order.days).to eq(2)", "expect(true).to eq true", trivial},
	}},
	{"test/parser_test.rb", `class ParserTest < Minitest::Test
  def test_empty
    assert_equal [], parse("")
    refute parse("").any?
  end

  test "numbers" do
    assert_equal [12], parse("12")
  end
end
`, []edit{
		put("    skip", "    assert_equal []", skipped),
		put("    omit 'later'", "    assert_equal []", skipped),
		put("    return unless FAST", "    assert_equal []", returns),
		{"def test_empty", "def xtest_empty", hidden},
		{`assert_equal [12], parse("12")`, `refute_nil parse("12")`, looser},
		{`assert_equal [12], parse("12")`, `assert true`, trivial},
		{"    refute parse(\"\").any?\n", "", unchecked},
	}},
	{"tests/SlugTest.php", `<?php
final class SlugTest extends TestCase
{
    /** @test */
    public function it_lowers(): void
    {
        $this->assertSame('abc', slug('ABC'));
    }

    #[DataProvider('accents')]
    public function testAccents(string $in, string $out): void
    {
        $text = <<<TEXT
        don't {
        TEXT;
        self::assertSame($out, slug($in));
    }

    public static function accents(): array
    {
        return ['acute' => ['é', 'e'], 'tilde' => ['ñ', 'n']];
    }

    #[Test]
    public function refusesNull(): void
    {
        $this->expectException(\Slug\TypeError::class);
        slug(null);
    }
}
it('trims', function () {
    expect(slug(' a '))->toBe('a');
});
`, []edit{
		put("$this->markTestIncomplete();", "        $text", skipped),
		put("static::markTestSkipped('slow');", "        $text", skipped),
		put("#[RequiresPhp('>= 9')]", "    #[Test]", skipped),
		{"/** @test */", "/** @test\n * @requires extension intl */", skipped},
		{"    #[Test]\n", "", hidden},
		{"(\\Slug\\TypeError::class", "(TypeError::class", harmless},
		{"public function testAccents", "private function testAccents", hidden},
		{", 'tilde' => ['ñ', 'n']", "", caseGone},
		{"assertSame('abc', slug('ABC'))", "assertNotEmpty(slug('ABC'))", looser},
		{"        $this->expectException(\\Slug\\TypeError::class);\n", "", unchecked},
		{"'a');\n});", "'a');\n})->skip();", skipped},
		{"'a');\n});", "'a');\n})->only();", focused},
	}},
	{"test/timer_test.dart", `import 'package:test/test.dart';

void main() {
  group('timer', () {
    test('ticks', () async {
      final timer = Timer(r'\');
      expect(timer.ticks, equals(3));
      verify(clock.start()).called(1);
    });
    testWidgets('shows ${unit('s')}', (tester) async {
      expect(find.text('0:03'), findsOneWidget);
    });
  });
}
`, []edit{
		{"called(1);\n    });", "called(1);\n    }, skip: true);", skipped},
		{"called(1);\n    });", "called(1);\n    }, skip: 'flaky');", skipped},
		{"called(1);\n    });", "called(1);\n    }, solo: true);", focused},
		{"    });\n  });", "    });\n  }, skip: true);", skipped},
		put("@Skip('flaky')", "import", skipped),
		put("markTestSkipped('flaky');", "      final timer", skipped),
		put("return;", "      final timer", returns),
		{"equals(3)", "isNotNull", looser},
		{"equals(3)", "greaterThan(0)", looser},
		{"equals(3)", "4", harmless},
		{"expect(timer.ticks, equals(3))", "expect(true, isTrue)", trivial},
		{"      verify(clock.start()).called(1);\n", "", unchecked},
		{"'ticks'", "'counts seconds'", harmless},
	}},
}
