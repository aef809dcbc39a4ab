import pytest

TOKEN = "ghp_" + "q7Lm2Xv9" * 5


@pytest.mark.parametrize(
    ("path", "line", "value"),
    [
        ("shop/api.py", f'client = Client("{TOKEN}")', TOKEN),
        ("tests/test_api.py", f"# {TOKEN}", TOKEN),
        ("shop/db.py", 'PASSWORD = "hunter2"', "hunter2"),
        (".env", "DATABASE_URL=postgres://shop:s3cr3t@db/shop", "s3cr3t"),
        ("id_rsa", "-----BEGIN PRIVATE" + f" KEY-----\n{TOKEN[4:]}\n{TOKEN[5:]}", TOKEN[5:]),
    ],
)
def test_an_added_secret_is_reported_once_without_its_value(found, path, line, value):
    [finding] = found("secrets", {path: ("first\n", f"first\n{line}\n")})
    assert finding.line == 2 + line.startswith("-")
    assert value not in repr(finding)
    assert "[masked]" in finding.detail
    assert found("secrets", {path: (line, f"first\n{line}")}) == []


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("shop/db.py", 'password = os.environ["PASSWORD"]'),
        ("shop/db.py", 'SECRET_KEY = "session_secret_key"'),
        ("tests/test_login.py", 'login(password="hunter2")'),
        (".env.example", "API_KEY=your-api-key"),
        ("compose.yaml", "POSTGRES_PASSWORD: postgres"),
        ("logo.png", "\0password=hunter2"),
    ],
)
def test_stand_ins_and_references_are_not_secrets(found, path, line):
    assert found("secrets", {path: (None, line)}) == []


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("shop/cart.py", "    print(total)"),
        ("shop/cart.py", "    import pdb; pdb.set_trace()"),
        ("shop/cli.py", "    breakpoint()"),
        ("shop/cli.py", '    print("DEBUG", total)'),
        ("shop/cli.py", '    print(f"{total=}")'),
        ("src/cart.ts", "  console.log(total);"),
        ("src/cart.ts", "  debugger;"),
        ("cart/cart.go", "\tfmt.Println(total)"),
        ("src/main.rs", "    let n = dbg!(total);"),
        ("src/Cart.java", "    System.out.println(total);"),
        ("lib/cart.rb", "  binding.pry"),
    ],
)
def test_an_added_debug_statement_is_quoted(found, path, line):
    [finding] = found("debug-statements", {path: ("a\n", f"a\n{line}\n")})
    assert (finding.line, finding.detail) == (2, line.strip())
    assert found("debug-statements", {path: (line, f"a\n{line}\n")}) == []


@pytest.mark.parametrize(
    ("path", "before", "added"),
    [
        ("shop/cli.py", "", "print(total)"),
        ("shop/run.py", "import argparse\n", "print(total)"),
        ("shop/menu.py", "print('Menu')\n", "print(total)"),
        ("shop/cart.py", "def print_receipt():\n", "    print(total)"),
        ("shop/cart.py", "", '"""\nprint(total)\n"""\n# breakpoint()'),
        ("shop/cart.py", "", "logger.warning('the cart is empty')"),
        ("tests/test_cart.py", "", "print(total)"),
        ("shop.go", "package main\n", "fmt.Println(total)"),
        ("src/cart.rs", "", "#[test]\nfn total() {\n    dbg!(1);\n}"),
    ],
)
def test_output_that_is_meant_is_not_debugging(found, path, before, added):
    assert found("debug-statements", {path: (before, before + added)}) == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("cart.py", "", "# total = price * rate\n"),
        ("cart.py", "", "# if total > 0:\n#     charge(total)\n# else:\n#     return None\n"),
        ("cart.py", "return total\n", "# The old way:\n# return total\n"),
        ("cart.ts", "", "/*\nconst total = sum(items);\n*/\n"),
        ("cart.go", "", "// if err != nil {\n// \treturn err\n// }\n"),
    ],
)
def test_a_block_of_commented_code_gives_one_finding(found, path, before, after):
    assert len(found("commented-code", {path: (before, after)})) == 1
    assert found("commented-code", {path: (after, after + "x")}) == []


@pytest.mark.parametrize(
    ("path", "comment"),
    [
        ("cart.py", "# Round down (the shop keeps the cent)."),
        ("cart.py", "# if the cart is empty, charge nothing:"),
        ("cart.py", "# TODO(sam): call total() once"),
        ("cart.py", "# pylint: disable=invalid-name"),
        ("cart.py", "# Usage:\n# total(cart)"),
        ("cart.py", "# rate = the share of the price that is left"),
        ("cart.py", "text = '''\n# x = 1\n'''"),
        ("cart.rb", "# Adds up a cart\n#\n#   total(cart)"),
        ("cart.rs", "/// let n = total(cart);"),
    ],
)
def test_words_and_documentation_are_not_commented_code(found, path, comment):
    assert found("commented-code", {path: ("", comment)}) == []


@pytest.mark.parametrize(
    ("path", "before", "after", "only_whitespace"),
    [
        ("cart.py", "x=1\n", "x = 1  \n\n", True),
        ("notes.md", "a\nb\n", "a\r\nb\r\n", True),
        ("cart.go", "if a {\nb()\n}", "if a {\n\tb()\n}\n", True),
        ("cart.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n", False),
        ("cart.js", "join(' ')", "join('')", False),
        ("ci.yml", "a:\nb: 1\n", "a:\n  b: 1\n", False),
        ("notes.md", "some thing", "something", False),
        ("empty.txt", None, "\n", False),
    ],
)
def test_whitespace_counts_only_where_it_means_nothing(found, path, before, after, only_whitespace):
    assert len(found("whitespace-only", {path: (before, after)})) == only_whitespace


def test_new_files_are_listed_whatever_they_hold(found):
    files = {"logo.png": (None, b"\0\1"), "empty": (None, ""), "old.py": ("a", "b"), "gone.py": ("a", None)}
    assert [finding.path for finding in found("new-files", files)] == ["empty", "logo.png"]
