"""Judges one prompt by itself. Whether it brings an earlier problem back is for `streak` to say."""

import re
from typing import Literal

from msgspec import Struct

from supervisor.events import OUR_PREFIX
from supervisor.masking import mask
from supervisor.rules.signs import likeness, pasted, phrases
from supervisor.text import one_line, plain

Says = Literal["", "problem", "still", "works"]

LONGEST_NAME = 80
_FIRST, _LAST = 300, 200  # characters. In a long prompt, the person's own words are at the ends
_READ = 15_000  # characters at each end
_IMAGE = r"\[Image(?: #\d{1,4}|: [^\]\n]{0,300})?\]"


class PromptSigns(Struct, frozen=True, omit_defaults=True):
    says: Says = ""  # empty for a request, a question or a refinement
    name: str = ""  # the pasted error's line, or else the person's first words
    fingerprint: tuple[int, ...] = ()  # one number for each pasted error line, the same from run to run
    pasted: bool = False  # it holds a program's output, with or without an error
    image: bool = False
    follows: bool = False  # it speaks of what the last try did: "now I get a different error"
    another: bool = False  # it leaves the last problem behind: "that works, but…", "a separate bug:"
    command: int = 0  # a fingerprint of the command in the paste
    sketch: likeness.Sketch = ()  # a sample of its words, to compare with other prompts


def judge(text: str) -> PromptSigns:
    """Only the ends of a long text are read, so its length hardly matters."""
    if len(text) > 2 * _READ:
        text = f"{text[:_READ]}\n{text[-_READ:]}"
    text, images = re.subn(_IMAGE, "", plain(text))
    text = text.strip()
    if OUR_PREFIX in text[:200] or pasted.is_document(text):
        return PromptSigns(name=name_of(text))
    parts = pasted.split(text)
    words = "\n".join(parts.words)
    found = phrases.in_prompt(words if len(words) <= _FIRST + _LAST else f"{words[:_FIRST]}\n{words[-_LAST:]}")
    says = _says(found, parts)
    fingerprint = dict.fromkeys(likeness.of_line(line, least_words=3) for line in parts.errors)
    return PromptSigns(
        says=says,
        name=name_of(parts.errors[0] if parts.errors else words or text) or ("a screenshot" if images else ""),
        fingerprint=tuple(filter(None, fingerprint)),
        pasted=parts.failed or bool(parts.command) or len(parts.output) >= 2,
        image=bool(images),
        follows="follows" in found,
        another=says != "still" and bool(found & {"another", "works"}),
        command=likeness.of_line(parts.command, least_words=1),
        sketch=likeness.sketch(text if len(text) <= 3000 else f"{text[:1500]}\n{text[-1500:]}"),
    )


def _says(found: set[phrases.Row], parts: pasted.Parts) -> Says:
    if "still" in found:
        return "still"
    if parts.failed or found & {"problem", "follows"}:
        return "problem"
    return "works" if "works" in found or parts.passed else ""


def name_of(text: str) -> str:
    return one_line(mask(text.lstrip().partition("\n")[0][:2000]), LONGEST_NAME)
