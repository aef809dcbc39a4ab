"""What held calls ask of the person, such as whether a force push may run, and the answers."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from supervisor.workspace.frame import Question


class Questions:
    def __init__(self) -> None:
        self.open: tuple[Question, ...] = ()
        self.answers: dict[str, bool] = {}

    def ask(self, questions: "Iterable[Question]") -> None:
        """These, and no others, are open from now on."""
        self.open = tuple(questions)
        self.answers = {one.id: self.answers[one.id] for one in self.open if one.id in self.answers}

    def answer(self, question_id: str, allow: bool) -> None:
        """A question that has lapsed meanwhile needs no answer."""
        if any(question.id == question_id for question in self.open):
            self.answers[question_id] = allow
