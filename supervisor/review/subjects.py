"""What `report` is asked about: a log, a folder of logs, a session's id, or the latest session here."""

import os
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from supervisor import agents
from supervisor.agents.opening import describe
from supervisor.agents.source import Log
from supervisor.config import Config
from supervisor.errors import BadInput, SupervisorError
from supervisor.places import Places, find_root, worktrees_of
from supervisor.review.report import Progress, report, sessions_in
from supervisor.review.report_model import Review
from supervisor.text import count, listed, show_path

if TYPE_CHECKING:
    from supervisor.review.supervised import Journals

LISTS = "`supervisor replay` lists the sessions"


class Subject(NamedTuple):
    name: str
    log: Log | None
    session: str = ""  # where it was asked for as a session
    at: float = 0.0


class Subjects:
    """`problems` gathers the journals that could not be read: the logs are still reported."""

    def __init__(self, config: Config) -> None:
        self.config, self.problems = config, list[SupervisorError]()
        self._journals_at, self._companions = cache(self._open), agents.Companions()

    def named(self, name: str) -> list[Subject]:
        if not os.path.lexists(name) and name and "/" not in name and (found := self._sessions_named(name)):
            return found
        if not os.path.lexists(name) and not any(mark in name for mark in "/."):
            raise BadInput(f"there is no log or session {show_path(name)}", LISTS)
        logs = sessions_in(Path(name))
        return [Subject(name if len(logs) == 1 and log.path == Path(name) else log.id, log) for log in logs]

    def latest(self) -> Subject:
        places = Places()
        if not (found := self._sessions([places.root], places.name)):
            raise BadInput("no session here yet", "name a log; `supervisor doctor` says where it looks")
        return max(found, key=lambda subject: subject.at)

    def review(self, subject: Subject, progress: Progress | None, *, for_tools: bool) -> Review:
        """`for_tools` keeps a log's figures those of the log alone, whether or not anybody watched it."""
        log, name = subject.log, subject.name
        if log and for_tools and not subject.session:
            review = report(log, self.config, progress, self._companions)
            if journals := self._holder(review.session, review.folder):
                review.decisions = journals.report(review.session, name, None, self.config).decisions
        else:
            found = describe(log.path) if log and not subject.session and not log.session else None
            session = subject.session or (found.log.session if found and not found.log.subagent else "")
            session = session or (log.session if log and not log.subagent else "")
            if journals := self._holder(session, found.cwd if found else ""):
                review = journals.report(session, name, log, self.config, self._companions)
            else:
                assert log
                review = report(log, self.config, progress, self._companions)
        review.log = name
        return review

    @cached_property
    def _here(self) -> str:
        with suppress(OSError):
            return os.getcwd()
        return ""

    def _holder(self, session: str, folder: str) -> "Journals | None":
        """The repository here, or else the one in which the session started."""
        journals = (self._journals_at(place) for place in (self._here, folder) if place and session)
        return next((found for found in journals if found and session in found.stays), None)

    def _open(self, folder: str) -> "Journals | None":
        try:
            if "\0" in folder or not os.path.isdir(folder) or not (folder == self._here or find_root(folder)):
                return None
            places = Places(folder)
        except SupervisorError:
            return None
        if not os.path.exists(places.database):
            return None
        from supervisor.review.supervised import Journals

        journals = Journals(places)
        try:
            return journals if journals.stays else None
        except SupervisorError as error:
            self.problems.append(error)
            return None

    def _sessions_named(self, name: str) -> list[Subject]:
        try:
            places = Places()
        except SupervisorError:
            return []
        sessions = self._sessions(worktrees_of(places.root) if places.in_git else [places.root])
        found = [one for one in sessions if one.session == name] or [s for s in sessions if s.session.startswith(name)]
        if len(found) > 1:
            ids = listed([subject.session for subject in found])
            raise BadInput(f"{show_path(name)} begins {count(len(found), 'session')}: {ids}", "give more of the id")
        return found

    def _sessions(self, roots: list[str], tree: str = "") -> list[Subject]:
        """With a `tree`, only the supervised ones that worked there."""
        logs = [log for root in roots for log in agents.Finder(Path(root), os.environ).find() if not log.subagent]
        found = {log.session: Subject(log.id, log, log.session, log.modified) for log in logs}
        journals = self._journals_at(self._here)
        for session, stays in journals.stays.items() if journals else ():
            if session not in found and any(tree in ("", stay.tree) for stay in stays):
                path = next((stay.log for stay in stays if stay.log and os.path.isfile(stay.log)), "")
                log = Log(Path(path), session=session) if path else None
                found[session] = Subject(path or session, log, session, stays[-1].ended)
        return list(found.values())
