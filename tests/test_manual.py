"""The manual's links lead somewhere, and the commands that it shows exist."""

import re
import shlex
from pathlib import Path

import pytest

from supervisor.cli.parser import parse
from supervisor.errors import BadInput

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
CODE = re.compile(r"`([^`]+)`")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def dead_links(page):
    prose = CODE.sub("", FENCE.sub("", page.read_text()))
    dead = []
    for link in re.findall(r'(?:\]\(|(?:src|href)=")([^)"]+)', prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if "://" not in link and (not target.exists() or (anchor and anchor not in anchors(target))):
            dead.append(link)
    return dead


def command_lines(text):
    """Each with whether it is whole. Prose may name a command without its arguments."""
    for language, block in FENCE.findall(text):
        if prompt := {"sh": "^", "console": r"^\$ "}.get(language):
            yield from ((line, True) for line in re.findall(rf"{prompt}(supervisor\b.*)", block, re.M))
    for span in CODE.findall(FENCE.sub("", text)):
        if span.startswith("supervisor "):
            yield " ".join(span.split()), False


def spellings(line):
    """The words of a synopsis, with every option given, once for each choice in `a|b`."""
    line = re.split(r" (?:\\?\||>|&&) ", line)[0]
    line = re.sub(r"\bN\b", "1", re.sub(r"[][…\\]", "", line))
    words = shlex.split(line, comments=True)[1:]
    most = max((word.count("|") for word in words), default=0) + 1
    return [[word.split("|")[min(choice, word.count("|"))] for word in words] for choice in range(most)]


def bad_commands(text):
    bad = []
    for line, whole in command_lines(text):
        for words in spellings(line):
            try:
                parse(words)
            except SystemExit:
                pass  # --help and --version
            except BadInput as error:
                if whole or not re.search("are required|expected one argument", str(error)):
                    bad.append(f"{line}: {error}")
    return bad


@each_page
def test_every_link_leads_somewhere(page):
    assert dead_links(page) == []


@each_page
def test_every_command_parses(page):
    assert bad_commands(page.read_text()) == []


def test_a_dead_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text('# The `.git` folder\n[a](#the-git-folder) [b](#gone) [c](gone.md) <img src="gone.svg">\n')
    assert dead_links(page) == ["#gone", "gone.md", "gone.svg"]


@pytest.mark.parametrize(
    "text",
    [
        "Run `supervisor status --lines`.",
        "Run `supervisor hooks install|remove`.",
        "```sh\nsupervisor rolback 2  # goes back\n```",
        "```console\n$ supervisor errors show\n```",
    ],
)
def test_a_wrong_command_is_found(text):
    assert len(bad_commands(text)) == 1
