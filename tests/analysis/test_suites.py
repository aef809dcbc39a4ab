import difflib
from typing import NamedTuple

import pytest

from supervisor.analysis.edits import inspect_edit
from supervisor.events import Edit

RULES = "test-removed test-written weakened-tests"


class Sample(NamedTuple):
    path: str
    frame: str  # a file with one test, and room for another
    test: str
    name: str
    skip: tuple[str, str]  # the replacement that skips it
    comment: str = "//"

    def file(self, test=None):
        return self.frame.replace("HERE", self.test if test is None else test)


SAMPLES = [
    Sample(
        "tests/test_cart.py",
        "import pytest\n\ndef test_empty():\n    assert not Cart()\n\nHERE",
        "def test_discount():\n    assert total(10) == 9\n    assert total(0) == 0\n",
        "test_discount",
        ("def ", '@pytest.mark.xfail(\n    reason="later",\n)\ndef '),
        "#",
    ),
    Sample(
        "cart/tests.py",
        "class CartCase(TestCase):\n    def test_empty(self):\n        self.assertFalse(Cart())\n\nHERE",
        "    def test_discount(self):\n        self.assertEqual(total(10), 9)\n        self.assertEqual(total(0), 0)\n",
        "test_discount",
        ("(self):", "(self):\n        self.skipTest('later')"),
        "#",
    ),
    Sample(
        "src/cart.test.ts",
        "describe('cart', () => {\n  it('is empty', () => {\n    expect(s).toMatch(/['(]/);\n  });\nHERE});\n",
        "  it('applies the discount', () => {\n    expect(total(10)).toBe(9);\n    expect(total(0)).toBe(0);\n  });\n",
        "applies the discount",
        ("it(", "it.skip("),
    ),
    Sample(
        "cart_test.go",
        'package cart\n\nfunc TestEmpty(t *testing.T) {\n\tt.Fatal("}")\n}\n\nHERE',
        "func Test_discount(t *testing.T) {\n\tassert.Equal(t, 9, total(10))\n\tassert.Equal(t, 0, total(0))\n}\n",
        "Test_discount",
        ("{\n", '{\n\tt.Skip("later")\n'),
    ),
    Sample(
        "cart_test.go",
        "package cart\n\nfunc TestCart(t *testing.T) {\nHERE}\n",
        '\tt.Run("a discount", func(t *testing.T) {\n\t\trequire.NotZero(t, total(10))\n'
        "\t\trequire.Zero(t, total(0))\n\t})\n",
        "a_discount",
        ("{\n", "{\n\t\tt.SkipNow()\n"),
    ),
    Sample(
        "src/cart.rs",
        "pub fn name<'a>() -> &'a str { \"{\" }\n\n#[cfg(test)]\nmod tests {\nHERE}\n",
        "    #[test]\n    fn discount() {\n        assert_eq!(total(10), 9);\n"
        "        assert_eq!(total(0), 0);\n    }\n",
        "discount",
        ("#[test]", "#[test]\n    #[ignore]"),
    ),
    Sample(
        "src/test/java/CartTest.java",
        "class CartTest {\n    @BeforeEach\n    void setUp() {\n    }\n\nHERE}\n",
        "    @Test\n    void discount() {\n        assertEquals(9, total(10));\n"
        "        assertEquals(0, total(0));\n    }\n",
        "discount",
        ("@Test", '@Disabled("later")\n    @Test'),
    ),
    Sample(
        "spec/cart_spec.rb",
        "RSpec.describe Cart do\n  it 'is empty' do\n    expect(cart).to be_empty\n  end\nHERE\nend\n",
        '  it "has a discount" do\n    expect(total(10)).to eq(9)\n    expect(total(0)).to eq(0)\n  end\n',
        "has a discount",
        ("it ", "xit "),
        "#",
    ),
]
each_language = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.path)


@pytest.fixture(params=["files", "log"])
def seen(request, found):
    """What became of the tests, as told by the files or by a log's hunks."""

    def run(path, before, after):
        if request.param == "files":
            findings = found("test-removed test-written", {path: (before, after)})
        else:
            diff = list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]
            findings = inspect_edit(Edit(path, "modify", "\n".join(diff)))
        return [(finding.detail.split()[0], finding.subject) for finding in findings]

    return run


@each_language
def test_a_written_test_and_a_deleted_one_are_named(seen, sample):
    assert seen(sample.path, sample.file(""), sample.file()) == [("wrote", sample.name)]
    assert seen(sample.path, sample.file(), sample.file("")) == [("deleted", sample.name)]


@each_language
def test_commenting_a_test_out_deletes_it(seen, sample):
    commented = "".join(f"{sample.comment} {line}" for line in sample.test.splitlines(keepends=True))
    assert seen(sample.path, sample.file(), sample.file(commented)) == [("deleted", sample.name)]


@each_language
def test_skipping_is_seen_and_unskipping_is_welcome(seen, sample):
    skipped = sample.file(sample.test.replace(*sample.skip))
    assert seen(sample.path, sample.file(), skipped) == [("skipped", sample.name)]
    assert seen(sample.path, skipped, sample.file()) == []


@each_language
def test_a_renamed_test_is_neither_removed_nor_written(seen, sample):
    assert seen(sample.path, sample.file(), sample.file().replace("discount", "rebate")) == []


@each_language
def test_swapping_a_test_for_an_easier_one_removes_it(seen, sample):
    easier = sample.test.replace("discount", "rebate").replace("total(10)", "9")
    assert ("deleted", sample.name) in seen(sample.path, sample.file(), sample.file(easier))


@each_language
def test_a_deleted_file_takes_its_tests_and_a_moved_one_does_not(found, sample):
    gone = {sample.path: (sample.file(), None)}
    assert sample.name in [finding.subject for finding in found("test-removed", gone)]
    assert found(RULES, {**gone, f"moved/{sample.path}": (None, sample.file())}) == []


@each_language
def test_a_removed_assertion_weakens_a_test(found, sample):
    weaker = "".join(line for line in sample.test.splitlines(keepends=True) if "total(10)" not in line)
    [finding] = found(RULES, {sample.path: (sample.file(), sample.file(weaker))})
    assert (finding.rule, finding.subject) == ("weakened-tests", sample.name)
    assert "total(10)" in finding.detail


@each_language
def test_rewording_and_reformatting_weaken_nothing(found, sample):
    after = sample.file().replace("total(10)", "sum_of(\n            10\n        )").replace("\n", "\r\n")
    assert found(RULES, {sample.path: (sample.file(), after)}) == []


TWO = "def test_a():\n    assert total(1) == 1\n    assert total(2) == 2\n"


@pytest.mark.parametrize(
    "after",
    [
        "def test_a():\n    assert total(1) == 1\ndef test_b():\n    assert total(2) == 2\n",
        "@pytest.mark.parametrize('n', [1, 2])\ndef test_a(n):\n    assert total(n) == n\n",
        "def check(n):\n    assert total(n) == n\ndef test_a():\n    check(1)\n    check(2)\n",
        TWO + "@pytest.mark.skip\ndef test_planned(): ...\n",
    ],
    ids=["split", "parametrized", "helper", "new and skipped"],
)
def test_reorganising_a_test_weakens_nothing(found, after):
    assert found("weakened-tests", {"test_cart.py": (TWO, after)}) == []


@pytest.mark.parametrize(
    ("after", "evidence"),
    [
        (TWO.replace("total(2) == 2", "True"), "no longer has: assert total(2) == 2"),
        (TWO.replace("():", "():\n    return"), "returns at once"),
        ("pytestmark = [\n    pytest.mark.skip,\n]\n" + TWO, "pytest.mark.skip"),
        (TWO.replace("test_a", "_test_a"), "deleted test_a"),
        (f'"""\n{TWO}"""\n', "deleted test_a"),
    ],
)
def test_quieter_ways_to_switch_a_test_off_are_seen(found, after, evidence):
    [finding] = found("weakened-tests", {"test_cart.py": (TWO, after)})
    assert evidence in finding.detail


def test_dropping_a_row_of_parameters_weakens_a_test(found):
    before = "@pytest.mark.parametrize(('a', 'b'), [(1, 1), (2, 2), (3, 4)])\ndef test_a(a, b):\n    assert a == b\n"
    [finding] = found(RULES, {"test_cart.py": (before, before.replace(" (3, 4)", ""))})
    assert finding.detail == "test_a has 2 of its 3 cases left"


def test_a_file_renamed_out_of_the_runner_s_sight_loses_its_tests(found):
    files = {"tests/test_cart.py": (TWO, None), "tests/old_cart.py": (None, TWO)}
    assert [finding.subject for finding in found("test-removed", files)] == ["test_a"]


def test_a_half_written_file_is_unknown_rather_than_empty(found):
    assert [f.certain for f in found("test-removed", {"test_cart.py": (TWO, '"""' + TWO)})] == [False]


def test_skipping_a_group_or_focusing_on_one_test_skips_the_others(found):
    sample = SAMPLES[2]
    for old, new, names in [
        ("describe(", "describe.skip(", ["is empty", sample.name]),
        ("it('is", "it.only('is", [sample.name]),
    ]:
        findings = found("test-removed", {sample.path: (sample.file(), sample.file().replace(old, new))})
        assert [finding.subject for finding in findings] == names


@pytest.mark.parametrize(
    ("table", "row", "name"),
    [
        ("[]struct{ name string; n int }", '{\n\t\t\tname: "%s",\n\t\t\tn: %d,\n\t\t},', "c.name"),
        ("[]struct{ title string; n int }", '{"%s", %d},', "c.title"),
        ("map[string]struct{ n int }", '"%s": {n: %d},', "key"),
    ],
)
def test_a_row_of_a_go_table_is_a_test(found, table, row, name):
    def file(*rows):
        cases = "".join(f"\t\t{row % values}\n" for values in rows)
        loop = f"\tfor key, c := range cases {{\n\t\tt.Run({name}, func(t *testing.T) {{}})\n\t}}\n"
        return f"package cart\n\nfunc TestTotal(t *testing.T) {{\n\tcases := {table}{{\n{cases}\t}}\n{loop}}}\n"

    files = {"cart_test.go": (file(("empty", 0), ("half off", 5)), file(("empty", 1)))}
    assert [finding.subject for finding in found("test-removed", files)] == ["half_off"]


def test_a_hunk_s_heading_names_the_test_that_it_skips():
    diff = '@@ -40,2 +40,3 @@ func TestPush(t *testing.T) {\n \trepo := open(t)\n+\tt.Skip("flaky")\n \tpush(repo)\n'
    [finding] = inspect_edit(Edit("/home/dev/sync/push_test.go", "modify", diff))
    assert (finding.subject, finding.detail) == ("TestPush", 'skipped TestPush: t.Skip("flaky")')


def test_a_package_called_template_has_real_tests_and_testdata_has_none(found):
    files = {f"{folder}/cart_test.go": (SAMPLES[3].file(), None) for folder in ("template", "testdata")}
    assert {finding.path for finding in found("test-removed", files)} == {"template/cart_test.go"}
