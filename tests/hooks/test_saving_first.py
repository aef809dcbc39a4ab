"""With hooks, what a call can destroy is saved before it runs."""

import uuid

import pytest

from supervisor.engine.call_facts import removes_git
from supervisor.events import CallStarted
from supervisor.workspace.documents import logged_diff
from tests.hooks.support import Hooked, denial
from tests.support.agent import SHOP
from tests.support.git import make_repo, sh, write

SETTINGS = "".join(f"SETTING_{number}=plum\n" for number in range(20))


@pytest.fixture
def project(tmp_path):
    project = Hooked(tmp_path, "claude-code", {**SHOP, ".gitignore": ".env\n"})
    write(project.root, {".env": SETTINGS})
    project.supervise().fire("prompt")
    yield project
    project.stop()


def call(project, tool, does, **arguments):
    fields = {"call_id": uuid.uuid4().hex, "tool_name": tool, "tool_input": arguments}
    assert project.fire("edit", **fields) == {}
    does()
    project.fire("edited", **fields, tool_response={"stdout": "", "stderr": ""})


def runs(project, command):
    call(project, "Bash", lambda: sh(project.root, command), command=command)


def writes(project, name, text):
    call(project, "Write", lambda: write(project.root, {name: text}), file_path=str(project.root / name), content=text)


def restore(project, *target):
    project.do(lambda client: client.restore(client.preview("specific", *target).token))


def bring_back(project):
    project.do(lambda client: client.restore(client.preview_bring_back().token))


def test_what_the_person_typed_a_moment_ago_is_not_in_the_agents_step(project):
    write(project.root, {"README.md": "mine\n", "notes.txt": "mine\n"})
    writes(project, "README.md", "mine\ntheirs\n")
    write(project.root, {"notes.txt": "mine again\n"})
    runs(project, "git rm -q shop/cart.py tests/*.py")

    steps = project.host.client.steps()
    assert [(step["paths"], step["exact"]) for step in steps] == [
        (["README.md"], True),
        (["shop/cart.py", "tests/test_cart.py"], True),
    ]
    restore(project, "before-step-1", ("README.md",))
    assert (project.root / "README.md").read_text() == "mine\n"


def test_the_tree_is_saved_before_the_command_runs(project):
    write(project.root, {"README.md": "mine\n"})
    assert project.shell("git reset --hard") == {}
    project.stop()
    sh(project.root, "git reset --hard")

    restore(project.supervise(), "checkpoint-001-before-git-reset")
    assert (project.root / "README.md").read_text() == "mine\n"


@pytest.mark.parametrize("command", ["", "echo A=1 > .env", "rm .env*", "git clean -fdx -e .claude"])
def test_an_ignored_file_comes_back_only_when_asked_for(project, command):
    runs(project, command) if command else writes(project, ".env", "A=1\n")
    writes(project, "README.md", "more\n")

    restore(project, "before-step-1")
    assert not (project.root / ".env").exists() or (project.root / ".env").read_text() == "A=1\n"
    bring_back(project)
    assert (project.root / ".env").read_text() == SETTINGS


def test_an_ordinary_edit_to_an_ignored_file_is_no_news_and_is_in_no_diff(project):
    writes(project, ".env", SETTINGS.replace("plum", "pear"))
    client, workspace = project.host.client, project.host._engine.workspace

    assert [step["paths"] for step in client.steps()] == [[".env"]]
    assert not client.frame().view.discarded
    assert client.patch(*client.compare("before-step-1", "step-1")) == ""
    edits = project.host._submit(
        lambda _: logged_diff(workspace.evidence, workspace.state.tasks[max(workspace.state.tasks)].approach.edits)
    )
    assert ".env" in edits and "pear" not in edits
    client.gc()
    restore(project, "step-1", (".env",))
    assert (project.root / ".env").read_text() == SETTINGS
    assert "plum" not in "".join(path.read_text() for path in project.root.glob(".kiro/**/*") if path.is_file())
    project.do(lambda client: client.restore(client.preview("undo").token))
    assert "pear" in (project.root / ".env").read_text()


def test_removing_git_is_denied(project):
    assert "Only the user may do that" in denial(project.shell("rm -rf .git && git init -q"))


REMOVALS = """
rm -rf ./.git/
sudo rm -r -- "$PWD/.git"
cd shop && rm -rf ../.git
rm -rf .git/*
rm -rf .git/objects
rm -rf * .[!.]*
rm -rf {.git,node_modules}
rm -rf "$(git rev-parse --git-dir)"
cd .. && rm -rf shop
rm -rf ../*
mv .git /tmp/old
bash -c 'rm -rf .git'
find . -name .git -exec rm -rf {} +
find . -name .git -type d | xargs rm -rf
find . -mindepth 1 -delete
D=.git; rm -rf $D
npx rimraf .git
python3 -c "import shutil; shutil.rmtree('.git')"
"""
NEIGHBOURS = """
rm .git/index.lock
rm -rf .git/rebase-merge .git/hooks/pre-commit
rm -rf *
rm -rf .github .gitignore
rm -rf vendor/lib/.git
cd /tmp/trial && rm -rf .git
cd "$(mktemp -d)" && rm -rf .git
mv old.py .
find . -name '*.pyc' -delete
find . -type d -empty -delete
find . -xtype l -delete
find . -type l -delete
find . -maxdepth 1 -type f -delete
find . -name .git -prune -o -name '*.orig' -exec rm {} +
echo 'rm -rf .git'
git rm -rf .
"""


def test_the_spellings_that_remove_git_and_their_innocent_neighbours(tmp_path):
    root = str(make_repo(tmp_path / "shop", SHOP))

    def removes(command):
        return removes_git(CallStarted(call_id="1", tool="Bash", action="shell", command=command, cwd=root), root)

    assert [command for command in REMOVALS.strip().splitlines() if not removes(command)] == []
    assert [command for command in NEIGHBOURS.strip().splitlines() if removes(command)] == []
