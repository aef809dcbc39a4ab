import pytest

RULES = "new-feature architecture"

# A module, a public definition to add to it and its name, and a private one.
MODULES = {
    "shop/cart.py": (
        "import os\n\nclass Cart:\n    def total(self, rate):\n        amount = 1\n        return amount\nMORE",
        ("    def export(self): ...\n", "Cart.export"),
        "    def _round(self): ...\ndef _helper():\n    def inner(): ...\nclass Empty(ValueError): ...\n",
        ("rate)", "rate, currency)"),
    ),
    "src/cart.ts": (
        "export class Cart {\n  total(rate: number) {\n    if (rate) {\n      const amount = 1;\n    }\n  }\n}\nMORE",
        ("export const share = async (cart: Cart): Promise<void> => {};\n", "share"),
        "function helper() {}\nexport const LIMIT = (1 + 2);\nexport class EmptyError extends Error {}\n",
        ("rate: number)", "rate: number, currency?: string)"),
    ),
    "lib/cart.js": (
        "function total(rate) {\n  const amount = 1\n}\nmodule.exports = { total }\nMORE",
        ("module.exports.share = function (cart) {}\n", "share"),
        "function helper() {}\n",
        ("rate)", "rate, currency)"),
    ),
    "cart/cart.go": (
        "package cart\n\ntype Cart struct{}\n\nfunc (c *Cart) Total(rate int) int {\n\tamount := 1\n}\nMORE",
        ("func Map[T any](items []T) {}\n", "Map"),
        'func helper() {}\ntype row struct{}\nfunc (r row) String() string {}\nvar ErrEmpty = errors.New("empty")\n',
        ("int) int", "int) (int, error)"),
    ),
    "src/cart.rs": (
        "pub struct Cart;\nimpl Cart {\n    pub fn total(&self, rate: u8) -> u8 {\n"
        "        let amount = 1;\n    }\n}\nMORE",
        ("pub async fn share() {}\n", "share"),
        "fn helper() {}\npub(crate) fn inner() {}\n#[cfg(test)]\nmod tests {\n    pub fn sample() {}\n}\n",
        ("rate: u8", "rate: f64"),
    ),
    "src/main/Cart.java": (
        "public class Cart {\n    public int total(int rate) {\n        int amount = 1;\n    }\nMORE}\n",
        ("    public static Map<String, Cart> all() {}\n", "Cart.all"),
        "    private int helper() {}\n    @Override\n    public String toString() {}\n    public int n = size();\n",
        ("int rate", "double rate"),
    ),
    "lib/cart.rb": (
        "class Cart\n  def total(rate)\n    amount = 1\n  end\nMORE\nend\n",
        ("  def export\n  end\n", "Cart.export"),
        "  private\n\n  def helper\n  end\n",
        ("rate)", "rate, currency: nil)"),
    ),
}
each_language = pytest.mark.parametrize("path", MODULES)


def module(path, more=""):
    return MODULES[path][0].replace("MORE", more)


def summary(findings):
    return [(finding.rule, finding.subject) for finding in findings]


@each_language
def test_a_new_public_definition_is_a_feature_and_removing_one_is_architecture(found, path):
    addition, name = MODULES[path][1]
    assert summary(found(RULES, {path: (module(path), module(path, addition))})) == [("new-feature", name)]
    assert summary(found(RULES, {path: (module(path, addition), module(path))})) == [("architecture", name)]


@each_language
def test_helpers_error_types_local_renames_and_layout_raise_nothing(found, path):
    after = module(path, MODULES[path][2]).replace("amount", "price").replace("import os\n", '"""A cart."""\n')
    after = after.replace("otal(", "otal(\n        ")
    assert found(RULES, {path: (module(path), after)}) == []


@each_language
def test_a_changed_signature_shows_both_forms(found, path):
    [finding] = found(RULES, {path: (module(path), module(path).replace(*MODULES[path][3]))})
    assert finding.rule == "architecture"
    assert finding.detail.lower().count("total(") == 2


@pytest.mark.parametrize("path", [path for path in MODULES if not path.endswith(".py")])
def test_a_parameter_s_name_is_local_where_callers_cannot_use_it(found, path):
    assert found(RULES, {path: (module(path), module(path).replace("rate", "share"))}) == []


@each_language
def test_a_module_that_is_new_moved_or_deleted_gives_one_finding(found, path):
    def details(files):
        return [(finding.rule, finding.detail.partition(" with ")[0]) for finding in found(RULES, files)]

    text, elsewhere = module(path), "core/basket." + path.rpartition(".")[2]
    assert details({path: (None, text)}) == [("new-feature", "new source file")]
    assert details({path: (text, None)}) == [("architecture", "module deleted")]
    assert details({path: (text, None), elsewhere: (None, text)}) == [("architecture", f"module moved to {elsewhere}")]


def test_a_module_recreated_as_a_package_has_moved(found):
    files = {"cart.py": ("def total(): ...", None), "cart/__init__.py": (None, "def total():\n    return 0")}
    assert [finding.detail for finding in found(RULES, files)] == ["module moved to cart/__init__.py"]


def test_a_function_that_moves_is_not_new(found):
    files = {"a.py": ("x = 1\ndef total(): ...", "x = 1"), "b.py": ("y = 1", "y = 1\ndef total(): ...")}
    assert [finding.detail for finding in found(RULES, files)] == ["public function total moved to b.py"]


def test_a_go_function_may_move_within_its_package(found):
    bare, full = "package cart\n", "package cart\nfunc Total() {}\n"
    assert found(RULES, {"cart/a.go": (full, bare), "cart/b.go": (bare, full)}) == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("cart.py", "def total(items=[]): ...", "def total(items: list | None = None) -> int: ..."),
        ("cart.py", "__all__ = ['a']\ndef a(): ...", "__all__ = ['a']\ndef a(): ...\ndef helper(): ..."),
        ("cart.py", "def total(x):\n    return sum(x)", "total = sum"),
        ("cart.js", "export function total(x) {}", "export const total = (x) => {};"),
        ("cart.go", "func Add(a int, b int) (n int) {}", "func Add(a, b int) int {}"),
        ("shop/__init__.py", None, '"""The shop."""\n'),
        ("shop/errors.py", None, "class EmptyCartError(Exception): ..."),
        ("tests/helpers.py", None, "def make_cart(): ..."),
        ("README.md", None, "def total(): ..."),
    ],
)
def test_allowed_changes_raise_nothing(found, path, before, after):
    assert found(RULES, {path: (before, after)}) == []


@pytest.mark.parametrize(("path", "after"), [("cart.py", "def total(:"), ("cart.c", "int total();")])
def test_a_file_that_cannot_be_outlined_is_unknown(found, path, after):
    findings = found(RULES, {path: ("def total(): ...", after)})
    assert [(f.rule, f.certain) for f in findings] == [("new-feature", False), ("architecture", False)]


@pytest.mark.parametrize(
    ("path", "addition", "name"),
    [
        ("a.ts", "export const LIMIT = 1, share = (cart: Cart) => {};", "share"),
        ("a.ts", "@Component({\n  selector: 'x',\n}) export class Share {}", "Share"),
        ("a.ts", "export namespace Shop {\n  export function share() {}\n}", "Shop.share"),
        ("a.ts", "export function share<T extends (a: string) => void>(to: T) {}", "share"),
        ("a.ts", "export const share = ((cart) => {}) satisfies Action;", "share"),
        ("a.ts", "function inner() {}\nexport { inner as share };", "share"),
        ("a.ts", "  export\nasync function* share() {}", "share"),
        ("a.tsx", "export const Share = <T,>({ to }: Props<T>) => <a href={to}>it's</a>;", "Share"),
        ("a.js", "module.exports = { share(cart) {} };", "share"),
        ("a.go", "type (\n\trow int\n\tShare = map[string]int\n)", "Share"),
        ("a.rs", "impl<T: Fn(u8) -> u8> Cart<T> { pub const fn share(self) {} }", "Cart.share"),
        ("A.java", "public interface Share {\n  void to(String... names);\n}", "Share"),
        ("a.rb", "class << self\n  def share(to:) = to\nend", "share"),
    ],
)
def test_a_definition_is_found_however_it_is_written(found, path, addition, name):
    before = {"go": "package a\n", "rs": "use a;\n", "java": "import a.B;\n"}.get(path.rpartition(".")[2], "x = 1;\n")
    assert summary(found(RULES, {path: (before, f"{before}{addition}\n")})) == [("new-feature", name)]


def test_a_file_broken_between_its_definitions_is_unknown_and_one_broken_inside_a_body_is_read(found):
    whole = "export function total(a) { return a }\nexport function share() {}\n"
    assert found(RULES, {"a.ts": (whole, whole.replace("return a", "return a +"))}) == []
    findings = found(RULES, {"a.ts": (whole, whole.replace("export function share()", "export funct ) share("))})
    assert findings and not any(finding.certain for finding in findings)
