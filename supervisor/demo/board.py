"""The other agents of the demo's board: each has a tree of its own, and ends in another state."""

from collections.abc import Callable
from itertools import cycle

from supervisor.demo import project
from supervisor.demo.actor import Actor


def asks(actor: Actor) -> None:
    actor.prompt("Charge shipping by weight")
    actor.read("shop/shipping.py")
    actor.test()
    actor.ask("Grams or ounces?")


def fails(actor: Actor) -> None:
    actor.prompt("Serve totals as floats")
    actor.think()
    actor.write(project.CART, project.cart("    return subtotal * (100 - discount) / 100\n"))
    actor.test()
    actor.say("Totals are floats now. All done!", last=True)


def never_checks(actor: Actor) -> None:
    actor.prompt("Show prices in euros")
    actor.think()
    actor.write("shop/labels.py", project.LABELS.replace("$", "€"))
    actor.say("Prices are in euros.", last=True)


def works_on(actor: Actor) -> None:
    actor.prompt("Write a page for each module")
    for name in cycle(("cart", "labels", "shipping")):
        actor.write(f"{name}.md", f"# {name}\n\nWhat `shop/{name}.py` is for.\n")
        actor.pretend(f"wc -w {name}.md", 4)


# By the worktree's name. `api` is a repository of its own.
STORIES: dict[str, Callable[[Actor], None]] = {"pay": asks, "api": fails, "euros": never_checks, "docs": works_on}
