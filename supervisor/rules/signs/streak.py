"""Follows one problem through a session's prompts, and says when to speak up.

Keep one `Streak` for each session, and tell it what happens, in order. Each function changes only that streak.

    heard = streak.on_prompt(mine, judge(text), at)   # every prompt
    streak.on_call(mine, edited=True)                 # every call that the agent finishes
    speak = streak.on_said(mine, text)                # everything that the agent, and no sub-agent, says
    streak.on_answer(mine, same=True)                 # the person's answer to the question
    streak.on_works(mine)                             # the person's mark

`mine.problem` is the open problem, if there is one. A report may return to one that a newer problem had displaced:
then that one is open again, and its `began` tells them apart.
"""

from typing import Literal, NamedTuple

from msgspec import Struct

from supervisor.rules.signs import phrases
from supervisor.rules.signs.likeness import inclusion, resemblance
from supervisor.rules.signs.prompt import PromptSigns

Bearing = Literal["", "new", "back", "same", "ends"]
Speak = Literal["", "maybe-back", "came-back"]

NEAR = 4  # prompts. Further apart, only the same error ties two reports together
FAR = 10  # prompts. After so many with no sign of it, a problem is forgotten
STALE = 12 * 3600.0  # seconds after which a report is no longer near, however few prompts have come
MOST_REPORTS, MOST_EARLIER = 6, 3
REPLIES_READ = 3  # the agent says what it makes of a prompt in its first messages

# How much each kind of evidence weighs, and what it takes to speak.
CLEAR, LIKELY, FAINT = 3, 2, 1
ASK_AT = 4
DIALOG_AT = 5  # when no single return is clear


class Complaint(Struct, omit_defaults=True):
    name: str
    began: float  # the time of the prompt that first stated it. The first fix came after this
    at: float  # of its latest report
    reports: list[PromptSigns] = []
    back: int = 0  # how often it has come back after the agent had a go at it
    weight: int = 0  # of the evidence for those returns
    clear: bool = False  # one of them leaves little doubt
    hints: int = 0  # weaker evidence, which can raise only the question
    quiet: int = 0  # prompts since its latest report
    tried: bool = False  # the agent has answered since its latest report
    edited: bool = False  # the agent has changed files since it began
    asked: bool = False
    raised: bool = False


class Streak(Struct, omit_defaults=True):
    problem: Complaint | None = None
    earlier: list[Complaint] = []  # displaced by a newer one, and not known to be solved
    # The latest prompt, and what the agent has done since.
    prompt: PromptSigns | None = None
    at: float = 0.0
    relation: Bearing = ""
    replies: int = 0
    reply_weight: int = 0
    answered: bool = False
    edited: bool = False


class Heard(NamedTuple):
    """What a prompt is to the open problem.

    `new`: it states a problem, which is now the open one. `back`: the open problem has outlived a try.
    `same`: more about it, with no try in between. `ends`: it is solved. Empty: none of these.
    """

    relation: Bearing = ""
    back: int = 0  # how often the open problem has come back so far
    speak: Speak = ""  # each is given at most once for a problem

    @property
    def keeps_task(self) -> bool:
        return self.relation in ("back", "same")


def on_prompt(streak: Streak, signs: PromptSigns, at: float) -> Heard:
    relation = _relate(streak, signs, at)
    streak.prompt, streak.at, streak.relation = signs, at, relation
    streak.replies, streak.reply_weight, streak.answered, streak.edited = 0, 0, False, False
    if streak.problem is None:
        return Heard(relation)
    speak = _speak(streak.problem) if relation in ("new", "back") else ""
    return Heard(relation, streak.problem.back, speak)


def on_call(streak: Streak, *, edited: bool) -> None:
    """Any call is a try: the agent may restart, install or deploy. Leave out those that the person ran."""
    streak.answered = True
    streak.edited = streak.edited or edited
    for problem in _known(streak):
        problem.tried = True
        problem.edited = problem.edited or edited


def on_said(streak: Streak, text: str) -> Speak:
    """Advice is a try too. The agent's words can raise the question, and never the dialog."""
    on_call(streak, edited=False)
    streak.replies += 1
    problem = streak.problem
    if problem is None or problem.asked or streak.replies > REPLIES_READ or streak.relation not in ("new", "back"):
        return ""
    found = phrases.in_reply(text[:500])
    weight = LIKELY if "repeats" in found else FAINT if found else 0
    problem.hints += max(weight - streak.reply_weight, 0)
    streak.reply_weight = max(weight, streak.reply_weight)
    return _ask(problem)


def on_answer(streak: Streak, *, same: bool) -> None:
    """Yes makes the latest report a clear return. No makes it the first report of a problem of its own."""
    problem = streak.problem
    if problem is None:
        return
    if same:
        if not problem.back and streak.earlier:
            # It was taken for a new problem, so the person means the one before.
            newer, problem = problem, streak.earlier.pop()
            problem.reports = [*problem.reports, *newer.reports][-MOST_REPORTS:]
            problem.at, problem.quiet, problem.tried = newer.at, newer.quiet, newer.tried
            problem.back += 1
            streak.problem = problem
        problem.clear = True
    else:
        latest = problem.reports[-1]
        problem = streak.problem = Complaint(latest.name, problem.at, problem.at, [latest], tried=problem.tried)
        problem.edited = problem.tried and streak.edited
    problem.asked = True


def on_works(streak: Streak) -> None:
    streak.problem, streak.prompt, streak.relation = None, None, ""
    streak.earlier.clear()


def _relate(streak: Streak, signs: PromptSigns, at: float) -> Bearing:
    if signs.says == "works":
        ended, streak.problem = streak.problem, None
        streak.earlier.clear()
        return "ends" if ended else ""
    problem, link = _closest(streak, signs, at)
    relation: Bearing = ""
    if problem is None and (signs.says or signs.pasted):
        problem, relation = _begin(streak, signs, at), "new"
    for one in _known(streak):
        one.quiet += 1
    if problem and link:
        relation = _add_report(problem, signs, at, link)
    _open(streak, problem or streak.problem)
    return relation


def _known(streak: Streak) -> list[Complaint]:
    """Oldest first."""
    return [*streak.earlier, streak.problem] if streak.problem else streak.earlier


def _open(streak: Streak, problem: Complaint | None) -> None:
    streak.earlier = [one for one in _known(streak) if one is not problem and one.quiet < FAR][-MOST_EARLIER:]
    streak.problem = problem if problem and problem.quiet < FAR else None


def _begin(streak: Streak, signs: PromptSigns, at: float) -> Complaint:
    problem, old = Complaint(signs.name, at, at, [signs], hints=FAINT), streak.problem
    if old and _is_near(old, at) and not signs.another:
        # It may be the old problem in other words, which is what the question is for.
        if old.tried and not old.asked:
            problem.hints += min(old.hints + old.weight, LIKELY)
        problem.edited = old.edited
    return problem


def _closest(streak: Streak, signs: PromptSigns, at: float) -> tuple[Complaint | None, int]:
    """The problem that this prompt is about, and how sure that is."""
    latest = streak.problem
    links = [(problem, _likeness(problem, signs, at)) for problem in reversed(_known(streak))]
    problem, link = max(links, key=lambda pair: pair[1], default=(None, 0))
    if signs.says == "still":
        if link:
            return problem, CLEAR
        if latest and _is_near(latest, at):
            return latest, CLEAR
        if (last := streak.prompt) and streak.answered and last.says != "works":
            # "Still" makes a report of the prompt before it, though that one was worded as a request.
            return Complaint(last.name, streak.at, streak.at, [last], tried=True, edited=streak.edited), CLEAR
    if link:
        return problem, link
    if latest and _is_near(latest, at) and not signs.another:
        if signs.follows:
            return latest, LIKELY
        if signs.says and not latest.quiet and streak.edited:
            return latest, FAINT  # a complaint straight after a fix is most often about that fix
    return None, 0


def _is_near(problem: Complaint, at: float) -> bool:
    return problem.quiet < NEAR and at - problem.at < STALE


def _likeness(problem: Complaint, signs: PromptSigns, at: float) -> int:
    """How much this prompt is like the problem's earlier reports."""
    reports = problem.reports
    if any(set(signs.fingerprint) & set(report.fingerprint) for report in reports):
        return CLEAR
    if not _is_near(problem, at) or signs.another:
        return 0
    alike = max(resemblance(signs.sketch, report.sketch) for report in reports) if len(signs.sketch) >= 2 else 0.0
    excerpt = signs.pasted and any(one.pasted and inclusion(signs.sketch, one.sketch) >= 0.7 for one in reports)
    if not signs.says:
        # With no word of trouble, the same text again may only be more to look at.
        return LIKELY if alike >= 0.5 or excerpt else FAINT if signs.pasted and alike >= 0.2 else 0
    if alike >= 0.5:
        return CLEAR
    rerun = signs.command and any(signs.command == report.command for report in reports)
    return LIKELY if rerun or excerpt or alike >= 0.2 else 0


def _add_report(problem: Complaint, signs: PromptSigns, at: float, link: int) -> Bearing:
    problem.reports = [*problem.reports[1 - MOST_REPORTS :], signs]
    problem.at, problem.quiet = at, 0
    if not problem.tried:
        return "same"  # people interrupt and retype, or send the error in a second message
    problem.tried = False
    problem.back += 1
    problem.weight += link
    problem.clear = problem.clear or link == CLEAR
    return "back"


def _speak(problem: Complaint) -> Speak:
    # The dialog offers a rollback, so there must be something to roll back.
    sure = problem.clear or problem.weight >= DIALOG_AT
    if problem.back >= 2 and sure and problem.edited and not problem.raised:
        problem.raised = problem.asked = True
        return "came-back"
    return _ask(problem)


def _ask(problem: Complaint) -> Speak:
    if problem.asked or problem.weight + problem.hints < ASK_AT or not (problem.edited or problem.back >= 2):
        return ""
    problem.asked = True
    return "maybe-back"
