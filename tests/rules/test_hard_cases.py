"""Where counting failed checks in a row goes wrong. Each story runs from commands and their output."""

from supervisor import events
from supervisor.checks import judge
from tests.support.story import Story

ROOT = "/home/dev/shop"
DIALOG_THEN_HALT = [("same-error", 2), ("three-strikes", 3)]
GREEN = "3 passed in 0.1s"


class Session(Story):
    def runs(self, command, output="", code=None, **fields):
        failed = "FAIL" in output or "error" in output
        code = int(failed and "|" not in command) if code is None else code
        steps = judge(command, ROOT, ROOT, {}, output, code)
        return self.call(*steps, command=command, status="error" if code else "ok", **fields)

    @property
    def relations(self):
        return [verdict.relation for verdict in self.verdicts]


def red(*names, file="tests/test_cart.py", why="assert 4 == 3", total=0):
    lines = [f"FAILED {file}::test_{name} - {why}" for name in names]
    return "\n".join([*lines, f"{total or len(names)} failed in 0.1s"])


def go_red(name, *said):
    lines = [f"    cart_test.go:{n}: {line}" for n, line in enumerate(said, 10)]
    return "\n".join([f"--- FAIL: {name} (0.00s)", *lines, "FAIL", "FAIL\texample.com/shop/cart\t0.1s", "FAIL"])


def type_errors(*errors):
    lines = [f"{file}({n},1): error TS2304: Cannot find name '{name}'." for n, (file, name) in enumerate(errors, 1)]
    return "\n".join(lines)


def test_other_tests_that_pass_in_between_clear_nothing():
    story = Session()
    for _ in range(3):
        story.edit().runs("pytest", red("total"))
        story.runs("pytest tests/test_tax.py", GREEN).runs("pytest tests/test_cart.py::test_tot", GREEN)
    assert story.alerts == DIALOG_THEN_HALT


def test_another_tool_that_passes_in_between_clears_nothing():
    story = Session()
    for _ in range(3):
        story.edit().runs("ruff format --check && ruff check", "a.py:1:1: F821 Undefined name `x`\nFound 1 error.")
    assert story.alerts == [("three-strikes", 3)]


def test_another_task_that_passes_in_between_clears_nothing():
    story = Session()
    for _ in range(3):
        story.edit().runs("npm run test:unit", GREEN).runs("npm run test:e2e", red("total"))
    assert story.alerts == DIALOG_THEN_HALT
    assert not story.runs("npm run test:e2e", GREEN).view.halted


def test_an_error_that_goes_round_in_a_circle():
    story = Session()
    for name in "ababa":
        story.edit("a.ts").runs("tsc", type_errors(("a.ts", name)))
    assert story.relations == ["first", *["different"] * 4]
    assert story.alerts == [("same-error", 2), ("same-error", 2), ("three-strikes", 3)]


def test_debug_lines_and_wrong_values_do_not_make_a_new_failure():
    story = Session()
    story.edit().runs("go test ./cart", go_red("TestTotal", "Total() = 4, want 3"))
    story.edit().runs("go test ./cart", go_red("TestTotal", "items: 2", "Total() = 5, want 3"))
    story.edit().runs("go test ./cart", go_red("TestTotal", "Total() = 0, want 3", "DEBUG got here, err=nil"))
    assert story.alerts == DIALOG_THEN_HALT


def test_one_test_that_fails_further_on_each_time():
    story = Session()
    for error in ("no such branch", "object not found", "connection reset by peer"):
        story.edit().runs("go test ./cart", go_red("TestSync", f"sync failed: {error}"))
    assert (story.attempts, story.alerts) == ([1, 1, 1], [])


def test_a_narrower_run_is_no_progress():
    story = Session().edit().runs("pytest", red("total", "tax"))
    story.edit().runs("pytest tests/test_cart.py::test_total", red("total"))
    story.edit().runs("pytest -x", "! stopping after 1 failures !\n" + red("total"))
    assert story.relations == ["first", "same", "same"]
    assert story.alerts == DIALOG_THEN_HALT


def test_a_wider_run_blames_no_edit_for_tests_that_waited():
    story = Session().edit().runs("pytest", red("total", "tax"))
    story.edit().runs("pytest -k total", red("total", why="KeyError: 1"))
    story.runs("pytest", red("total", why="KeyError: 1", total=2).replace("\n", f"\n{red('tax').splitlines()[0]}\n"))
    assert (story.attempts, story.alerts) == ([1, 1, 1], [])


def test_fixing_one_test_at_a_time_with_narrow_runs_in_between():
    story, left = Session().edit(), ["a", "b", "c", "d"]
    while left:
        story.runs("pytest", red(*left)).edit().runs(f"pytest tests/test_cart.py::test_{left.pop()}", GREEN)
    assert (story.attempts[-1], story.alerts) == (0, [])


def test_progress_shows_in_the_count_when_the_names_are_cut():
    story = Session()
    for total in (9, 6, 2):
        story.edit().runs("pytest | tail -2", red("last", total=total))
    assert (story.relations, story.alerts) == (["first", "progress", "progress"], [])


def test_failures_that_cannot_be_told_apart_are_not_the_same():
    story = Session()
    for _ in range(3):
        story.edit().runs("pytest | tail -1", "1 failed in 0.1s")
    assert (story.reasons, story.alerts) == (["", "unnamed", "unnamed"], [])


def test_a_loop_on_one_test_that_only_the_command_names():
    story = Session()
    for _ in range(3):
        story.edit().runs("pytest tests/test_cart.py::test_total | tail -1", "1 failed in 0.1s")
    assert story.alerts == DIALOG_THEN_HALT


def test_bare_counts_are_no_loop_once_the_agent_has_read_the_names():
    story = Session()
    for name in "abc":
        story.edit().runs("pytest | tail -1", "1 failed in 0.1s").runs("pytest", red(name))
    assert (story.attempts, story.alerts) == ([1] * 6, [])


def test_failures_that_were_there_before_the_task():
    story = Session().runs("pytest", red("old", file="tests/test_mail.py"))
    for _ in range(3):
        story.edit().runs("pytest", red("old", file="tests/test_mail.py"))
    assert (story.attempts, story.alerts) == ([0] * 4, [])


def test_failures_that_also_fail_under_git_stash():
    story = Session().edit().runs("pytest", red("old")).runs("git stash && pytest; git stash pop", red("old"), 0)
    for _ in range(3):
        story.edit().runs("pytest", red("old"))
    assert (story.attempts, story.alerts) == ([1, 0, 0, 0, 0], [])


def test_a_pass_under_git_stash_fixes_nothing():
    story = Session().edit().runs("pytest", red("total")).runs("git stash && pytest; git stash pop", GREEN)
    story.edit().runs("pytest", red("total")).edit().runs("pytest", red("total"))
    assert story.alerts == DIALOG_THEN_HALT


def test_the_same_test_run_from_another_folder():
    story = Session().edit().runs("pytest", red("total"))
    story.edit().runs("cd tests && pytest", red("total", file="test_cart.py"))
    story.edit().runs("cd shop && pytest ../tests", red("total", file="../tests/test_cart.py"))
    assert story.alerts == DIALOG_THEN_HALT
    assert not story.runs("cd tests && pytest", GREEN).view.halted


def test_a_test_written_first_is_meant_to_fail():
    story = Session().writes_test("test_total").runs("pytest", red("total"))
    story.edit().runs("pytest", red("total")).edit().runs("pytest", GREEN)
    assert (story.attempts, story.alerts) == ([0, 1, 0], [])


def test_the_next_round_of_red_and_green():
    story = Session().edit("cart/cart.go").runs("go test ./...", "ok  \texample.com/shop/cart\t0.1s")
    story.happens(events.Said, text="Now a failing test for the tax.").writes_test("TestTax", "cart/cart_test.go")
    assert story.runs("go test ./...", go_red("TestTax", "Tax() = 0, want 2")).attempts == [0, 0]


def test_a_test_written_after_its_code_is_meant_to_pass():
    assert Session().edit().writes_test("test_total").runs("pytest", red("total")).attempts == [1]


def test_a_tests_name_changes_nothing():
    story = Session().edit().writes_test("test_debug_prices")
    for _ in range(3):
        story.edit().runs("pytest -k debug", red("debug_prices"))
    assert story.alerts == DIALOG_THEN_HALT


def test_a_refactor_whose_errors_shrink():
    story, files = Session(), ["a.ts", "b.ts", "c.ts", "d.ts"]
    while files:
        story.edit(files[-1]).runs("tsc", type_errors(*[(file, "price") for file in files]))
        files.pop()
    assert (story.relations, story.alerts) == (["first", *["progress"] * 3], [])


def test_a_refactor_that_uncovers_new_errors_as_it_goes():
    story = Session().edit("types.ts")
    for file in ("a.ts", "b.ts", "c.ts", "d.ts"):
        story.runs("tsc", type_errors((file, "price"), ("z.ts", "price"))).edit(file)
    assert (story.relations, story.alerts) == (["first", *["mixed"] * 3], [])


def test_fixing_one_of_several_errors_that_read_alike_is_progress():
    story = Session()
    for left in (3, 2, 1):
        story.edit("a.ts").runs("tsc", type_errors(*[("a.ts", "price")] * left))
    assert (story.relations, story.alerts) == (["first", "progress", "progress"], [])


def test_tests_that_pass_have_compiled():
    story = Session().edit().runs("go build ./...", "cart/cart.go:3:1: undefined: rate", 1)
    assert story.edit().runs("go test ./cart -run Tax", "ok  \texample.com/shop/cart\t0.1s").attempts == [1, 0]


def test_a_failure_behind_a_task_is_cleared_by_its_own_tool():
    story = Session().edit().runs("make check", type_errors(("a.ts", "price")), 2)
    assert story.edit().runs("eslint .").runs("tsc").attempts == [1, 1, 0]


def test_a_crash_is_cleared_only_by_the_program_that_crashed():
    crash = 'Traceback (most recent call last):\n  File "shop/cart.py", line 1, in total\n    a[1]\nKeyError: 1'
    story = Session().edit().runs("python main.py", crash, 1).runs("python -c 'import shop.cart'")
    assert story.edit().runs("python main.py").attempts == [1, 1, 0]


def test_running_again_to_read_more_output():
    story = Session().edit().runs("pytest | tail -1", "1 failed in 0.1s")
    story.runs("pytest -v | grep FAILED", "tests/test_cart.py::test_total FAILED")
    story.runs("pytest > /tmp/log; cat /tmp/log", red("total"), 0).runs("pytest -k total -vv", red("total"))
    assert story.relations == ["first", "rerun", "rerun", "rerun"]
    assert (story.attempts, story.alerts) == ([1] * 4, [])


def test_an_edit_made_in_the_shell_is_a_change():
    story = Session()
    for n in range(3):
        story.runs(f"sed -i s/{n}/{n + 1}/ shop/cart.py && pytest | tail", red("total"))
    assert story.alerts == DIALOG_THEN_HALT


def test_the_tree_is_back_at_a_hash_that_already_failed():
    story = Session().tree("green").runs("pytest", GREEN, tree="green")
    for tree in ("one", "two"):
        story.edit().tree(tree).runs("pytest", red("total"), tree=tree)
    assert story.notices == []
    story.edit().tree("one").runs("pytest", red("total"), tree="one")
    assert story.notices == ["circle"]
    assert story.alerts == DIALOG_THEN_HALT


def test_a_check_that_cannot_run_never_strikes():
    story = Session()
    for _ in range(3):
        story.edit().runs("pytest", "bash: pytest: command not found", 127)
    assert (story.attempts, story.alerts) == ([0, 0, 0], [])


def test_strict_counts_a_failure_that_is_not_named():
    story = Session(attempts={"strict": True})
    for total in (3, 2, 1):
        story.edit().runs("pytest | tail -1", f"{total} failed in 0.1s")
    assert story.alerts == [("strict", 1), ("strict", 2), ("three-strikes", 3)]


def test_the_retry_cap_starts_again_after_an_install():
    story = Session().runs("npm test", red("total")).runs("npm test", red("total")).runs("npm install")
    assert story.runs("npm test", red("total")).runs("npm test", red("total")).alerts == []
    assert story.runs("npm test", red("total")).alerts == [("retry-cap", 3)]
