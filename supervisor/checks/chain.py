"""What the shell's operators tell: whose exit status we saw, what ran, and how much of its output is shown."""

import re
from collections.abc import Sequence
from itertools import pairwise

from supervisor.checks.arguments import has_letter, operands
from supervisor.checks.programs import Program
from supervisor.lazy_regex import words

_RELIABLE = words(
    ": cd pushd popd export set unset true sleep mkdir rm touch cp mv source . exit wait chmod "
    "sed cat echo printf head tail tee"
)
_GIT_FAILED = ("fatal: ", "error: ", "to commit", "hook", "husky", "CONFLICT", "diff --git", "No stash")
_CUTTING = words("head tail")
_PASSING = words("cat tee")
_ERROR_WORDS = {**dict.fromkeys(("tsc", "vue-tsc", "tsgo"), "error TS"), "mypy": "error:"}
_FAILURE_WORDS = ("FAIL", "FAILED", "FAIL:", "(fail)", "error TS", "error:", "not ok")
_STATUS = ("$?", "${PIPESTATUS[0]}", "$PIPESTATUS", "${pipestatus[1]}", "$pipestatus[1]")


class Chain:
    """Programs are known by their position."""

    def __init__(self, programs: Sequence[Program], text: str, exit_code: int | None) -> None:
        self.programs, self.text = programs, text
        self.pipefail = any(p.name == "set" and "pipefail" in p.args for p in programs)
        errexit = any(p.name == "set" and has_letter(p.args, "e") for p in programs)
        self.joints = [p.shell.joint for p in programs]
        if errexit:
            self.joints = ["&&" if joint == ";" else joint for joint in self.joints]
        self.passed: set[int] = set()
        self.suspects: list[list[int]] = []  # of each of these runs of `&&`, one program failed
        if exit_code is not None and programs:
            self._learn(len(programs) - 1, exit_code == 0, self.pipefail)
        for at, program in enumerate(programs):
            if at and program.name in ("echo", "printf"):
                self._learn_from_echo(at)

    def end(self, at: int) -> int:
        """The last program of its pipeline."""
        while at + 1 < len(self.joints) and self.joints[at + 1] == "|":
            at += 1
        return at

    def start(self, at: int) -> int:
        while at and self.joints[at] == "|":
            at -= 1
        return at

    def filters(self, at: int) -> list[Program]:
        return [p for p in self.programs[at + 1 : self.end(at) + 1] if p.name not in _PASSING]

    def only_cut(self, at: int) -> bool:
        """If it printed anything about a failure, we see some of it."""
        shell = self.programs[at].shell
        shown = not (shell.hidden or shell.muted or self.programs[self.end(at)].shell.hidden or shell.background)
        return shown and all(
            p.name in _CUTTING or _drops_noise(p) or _keeps_errors(p, self.programs[at]) for p in self.filters(at)
        )

    def shows_all(self, at: int) -> bool:
        """A `head` or `tail` that had room to spare cut nothing."""
        return self.only_cut(at) and all(self.fits(p) for p in self.filters(at) if p.name in _CUTTING)

    def fits(self, cutter: Program) -> bool:
        return self.text.rstrip("\n").count("\n") + 1 < _limit(cutter)

    def counted_failures(self, at: int) -> bool:
        """`grep -c FAILED`, or `grep FAILED | wc -l`, printed a number above zero."""
        grep, *rest = self.filters(at) or [self.programs[at]]
        said = operands(grep.args)
        if grep.name not in ("grep", "egrep", "rg") or has_letter(grep.args, "v") or has_letter(grep.args, "i"):
            return False
        counts = [p.name for p in rest] == ["wc"] or (not rest and has_letter(grep.args, "c"))
        only_failures = len(said) == 1 and said[0].strip("^- ") in _FAILURE_WORDS
        return counts and only_failures and self.text.strip().isdecimal() and bool(self.text.strip().strip("0"))

    def skipped_after(self, at: int) -> range:
        """The programs that did not run because this one failed."""
        end = self.end(at)
        if self.programs[at].shell.loose or (end != at and not self.pipefail):
            return range(0)
        last = end
        while last + 1 < len(self.joints) and self._goes_with(last + 1, at, after_link=last > end):
            last += 1
        return range(end + 1, last + 1)

    def _goes_with(self, at: int, failed: int, *, after_link: bool) -> bool:
        shells, outer = self.programs[at].shell.shells, self.programs[failed].shell.shells
        in_group = len(shells) > len(outer) and shells == self.programs[at - 1].shell.shells
        return self.joints[at] == "&&" or (after_link and (self.joints[at] == "|" or in_group))

    def needed_by(self, at: int) -> list[int]:
        """The programs that must have passed for this one to run."""
        start = self.start(at)
        return self._links(start - 1, self.pipefail) if start and self.joints[start] == "&&" else []

    def sections(self, places: list[int]) -> list[str]:
        """The output of each of these programs, if an `echo` or `git stash` between them shows where it starts."""
        cuts = [0]
        for one, other in pairwise(places):
            marks = filter(None, map(_mark, self.programs[one + 1 : other]))
            found = [at for mark in marks if (at := self.text.find(mark, cuts[-1] + 1)) >= 0]
            if not found:
                return []
            cuts.append(found[0])
        return [self.text[start:end] for start, end in pairwise([*cuts, len(self.text)])]

    def said_by_others(self) -> set[str]:
        return {" ".join(operands(p.args)).strip() for p in self.programs if p.name == "echo"}

    def may_have_failed(self, at: int) -> bool:
        """Some programs hardly ever fail, and git never does without saying so."""
        name = self.programs[at].name
        return any(mark in self.text for mark in _GIT_FAILED) if name == "git" else name not in _RELIABLE

    def _links(self, end: int, whole_pipe: bool) -> list[int]:
        """The programs whose status counts, in the run of `&&` that ends here."""
        found: list[int] = []
        while end >= 0:
            start = self.start(end)
            if self.joints[start] == "||":
                break
            found += range(end, start - 1, -1) if whole_pipe else [end]
            if self.joints[start] != "&&":
                break
            end, whole_pipe = start - 1, self.pipefail
        shells = {at: self.programs[at].shell for at in reversed(found)}
        return [at for at, shell in shells.items() if not (shell.loose or shell.background)]

    def _learn(self, end: int, ok: bool, whole_pipe: bool) -> None:
        if self.programs[end].name == "exit" and self.joints[end] == "||" and end:
            end -= 1
        links = self._links(end, whole_pipe)
        if ok:
            self.passed.update(links)
        elif links:
            self.suspects.append(links)

    def _learn_from_echo(self, at: int) -> None:
        """`; echo "exit $?"`, `&& echo OK` and `|| echo FAILED` give back a status that was lost."""
        program = self.programs[at]
        said = " ".join(operands(program.args)).replace("\\n", "").strip()[:200]
        if program.shell.hidden or program.shell.loose or not said or self.end(at) != at:
            return
        variable = next((name for name in _STATUS if name in said), "")
        if variable and self.joints[at] != "&&":
            before, _, after = said.partition(variable)
            found = re.findall(rf"^{re.escape(before)}(\d{{1,3}}){re.escape(after)}$", self.text, re.MULTILINE)
            alike = [n for n, other in enumerate(self.programs) if other.args == program.args]
            if len(found) == len(alike) or (found and len(alike) == 1):
                status = found[-1] if len(alike) == 1 else found[alike.index(at)]
                self._learn(at - 1, status == "0", self.pipefail or variable != "$?")
        elif "$" not in said and self.joints[at] in ("&&", "||"):
            shown = f"\n{said}\n" in f"\n{self.text}\n"
            if shown or self.joints[at] == "||":
                self._learn(at - 1, shown == (self.joints[at] == "&&"), self.pipefail)


def _mark(program: Program) -> str:
    if program.name == "git" and program.args[:1] == ["stash"]:
        return "\nDropped " if "pop" in program.args else "\nSaved working directory"
    said = " ".join(program.args).strip()
    return f"\n{said}\n" if program.name == "echo" and said else ""


def _drops_noise(program: Program) -> bool:
    """`grep -v`, unless it drops errors."""
    said = " ".join(operands(program.args)).lower()
    inverse = program.name in ("grep", "egrep", "rg") and has_letter(program.args, "v")
    return inverse and not has_letter(program.args, "c") and not any(word in said for word in ("fail", "err", "."))


def _keeps_errors(program: Program, checker: Program) -> bool:
    """`grep error`, after a tool that has the word on the line of every error."""
    if checker.name not in _ERROR_WORDS or program.name not in ("grep", "egrep", "rg") or "--pretty" in checker.args:
        return False
    said = operands(program.args)
    plain = all(arg in ("-E", "-i", "-iE", "-Ei", "-F") for arg in program.args if arg.startswith("-"))
    return plain and len(said) == 1 and said[0] in ("error", _ERROR_WORDS[checker.name])


def _limit(program: Program) -> int:
    numbers = [arg.lstrip("-n") for arg in program.args if arg.lstrip("-n").isdecimal()]
    if numbers and "-c" not in program.args:
        return int(numbers[0][:9])
    return 0 if program.args else 10
