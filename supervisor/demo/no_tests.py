"""The demo's second story: a page with no tests, and a user who keeps saying that it is still broken."""

from collections.abc import Callable

from supervisor.demo.actor import Actor

STYLE = "list.css"
FILES = {
    "index.html": '<link rel="stylesheet" href="list.css">\n<main><ul class="orders"></ul></main>\n',
    STYLE: ".orders {\n  overflow: hidden;\n}\n",
}
# What the agent writes, what it then claims, and what the user finds.
TRIES = (
    ("overflow: auto;", "Fixed: the overflow was hidden.", "It still does not scroll"),
    ("overflow-y: scroll;", "Fixed now, with a forced scroll bar.", "Same problem. Nothing moves."),
)
RIGHT = "max-height: 80vh;\n  overflow: auto;"
READING = 5  # pauses, for the question and the hint to be read
_NEXT = {
    "escalate": "I'll reproduce it first. The list has no height, so it never overflows.",
    "last": "The files went back. I'll open the page before I try again.",
    "specific": "The files went back. I'll open the page before I try again.",
}


def play(actor: Actor, answer: Callable[[], str]) -> None:
    actor.prompt("The order list does not scroll. Fix it.")
    for rule, claim, finding in TRIES:
        _try(actor, rule, claim)
        actor.prompt(finding)
        for _ in range(READING):
            actor.think()
    actor.say(_NEXT.get(answer(), "I'll look at the page itself this time."))
    _try(actor, RIGHT, "It scrolls now. Press w to say that it works. The demo is over: q quits.")


def _try(actor: Actor, rule: str, claim: str) -> None:
    actor.think()
    actor.read(STYLE)
    actor.write(STYLE, f".orders {{\n  {rule}\n}}\n")
    actor.say(claim, last=True)
    for _ in range(READING):
        actor.think()
