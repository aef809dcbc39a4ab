"""Of a logged line, only the check is run again."""

import pytest

from supervisor import checks
from supervisor.bisect.command import command_of
from supervisor.bisect.narrowing import narrowed
from supervisor.bisect.passing import holds_test
from supervisor.errors import Refused
from supervisor.events import Check, Failure
from tests.support.git import write


def taken(line, root="/shop"):
    check = next(step for step in checks.plan(line, root, root, {}) if isinstance(step, Check))
    return command_of(check, line, root, root, {})


@pytest.mark.parametrize(
    ("line", "folder", "command"),
    [
        ("rm -rf build && pytest -q 2>&1 | tail -5 && git push", "/shop", "pytest -q"),
        ("cd api; pytest > out.txt; cd ..", "/shop/api", "pytest"),
        (
            "export A=1; B='x y' timeout 60 uv run pytest -k 'a or b'",
            "/shop",
            "A=1 B='x y' timeout 60 uv run pytest -k 'a or b'",
        ),
        ("bash -lc 'cd web && CI=1 npx mocha test/*.js; make deploy'", "/shop/web", "CI=1 npx mocha test/*.js"),
        ("cd api && uv run --directory core pytest", "/shop/api", "uv run --directory core pytest"),
        ('T=tests/a.py; PYTHONPATH=$(pwd) pytest "$T"', "/shop", "PYTHONPATH=${PWD} pytest tests/a.py"),
        ("supervisor run -- pytest -q", "/shop", "pytest -q"),
        ("pytest -k 'a; $(reboot)'", "/shop", "pytest -k 'a; $(reboot)'"),
    ],
)
def test_the_check_keeps_its_folder_variables_and_quotes(line, folder, command):
    assert (taken(line).folder, taken(line).line) == (folder, command)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("docker compose exec app pytest", "through docker"),
        ("sudo pytest", "through sudo"),
        ("pytest $(git diff --name-only)", "another command"),
        ('KEY="`vault read key`" pytest', "another command"),
        ("ls tests | xargs pytest", "its input"),
    ],
)
def test_a_check_that_needs_more_than_itself_is_refused(line, cause):
    with pytest.raises(Refused, match=cause):
        taken(line)


def test_the_projects_environment_is_used_though_ours_is_another(tmp_path):
    write(tmp_path, {".venv/bin/pytest": "", "env/bin/activate": ""})
    assert taken("pytest", str(tmp_path)).line == 'PATH="$PWD/.venv/bin:$PATH" pytest'
    assert taken(". env/bin/activate; pytest", str(tmp_path)).line == 'PATH="$PWD/env/bin:$PATH" pytest'


@pytest.mark.parametrize(
    ("line", "test", "path", "command"),
    [
        (
            "cd tests && pytest -c x.ini . -q",
            "tests/test_a.py::test_b[1 2]",
            "tests/test_a.py",
            "pytest -c x.ini -q 'test_a.py::test_b[1 2]'",
        ),
        ("python -m unittest tests.test_a", "tests.test_a.A.test_b", "", "python -m unittest -v tests.test_a.A.test_b"),
        ("go test ./...", "TestA/b", "", "go test ./... -v -run '^(TestA)$'"),
        ("cargo test -p core", "sums::is_two", "", "cargo test -p core -- sums::is_two"),
        ("npx vitest run tests", "adds", "tests/a.test.ts", "npx vitest run tests/a.test.ts"),
        ("make test", "tests/test_a.py::test_b", "tests/test_a.py", "make test"),
        ("python -m unittest", "--help", "", "python -m unittest"),
    ],
)
def test_it_is_narrowed_to_the_failing_test_where_the_runner_is_known(tmp_path, line, test, path, command):
    write(tmp_path, {"tests/x.ini": ""})
    assert narrowed(taken(line, str(tmp_path)), [Failure(test, path=path)], str(tmp_path)).line == command


@pytest.mark.parametrize(
    ("then", "held"), [(b"it('adds up', f)", True), (b"it.skip('adds up', f)", False), (b"it('adds upward', f)", False)]
)
def test_a_test_that_its_runner_does_not_name_must_be_in_the_files(then, held):
    failure, now = Failure("a.test.js > sums > adds up", path="a.test.js"), {"a.test.js": b"it('adds up', g)"}
    assert holds_test(failure, now, lambda _: now, lambda _: {"a.test.js": then}) == held
