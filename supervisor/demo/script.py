"""What the demo's agent does, and how it takes each answer."""

from collections.abc import Callable
from itertools import cycle

from supervisor.demo import project
from supervisor.demo.actor import Actor


def play(actor: Actor, answer: Callable[[], str]) -> None:
    """`answer` waits while a dialog is open, and returns the choice made; "" when there was none."""
    actor.prompt(project.TASK)
    actor.say("I'll run the tests first.")
    actor.test()
    for words, name, old, new in project.TIDYING:
        actor.say(words) if words else actor.think()
        actor.write(name, (actor.root / name).read_text().replace(old, new))
    for number, (words, line) in enumerate(cycle(project.WRONG)):
        actor.say(words)
        actor.read(project.CART)
        if number == 1:
            actor.write("shop/rounding.py", project.ROUNDING)
        actor.write(project.CART, project.cart(line))
        actor.test()
        choice = answer()
        if choice == "escalate":
            actor.say("Step 1. I believe that a discount rounds the total down. Is that right?", last=True)
            actor.think()
            actor.prompt("No: the discount rounds down, so the total rounds up")
        elif choice == "revert":
            actor.say("Only the breaking edit went back, and my other edits stay.")
            actor.read("tests/test_cart.py")
        elif choice in ("last", "specific"):
            actor.say("The files went back. I'll read the test before I try again.")
            actor.read("tests/test_cart.py")
        elif choice == "tell":
            actor.say("Thanks, that helps.")
        elif number < 5:
            continue
        break
    words, line = project.RIGHT
    actor.say(words)
    actor.read(project.CART)
    actor.write(project.CART, project.cart(line))
    passed = actor.test()
    actor.say("Done, and green. The demo is over: q quits." if passed else "I give up.", last=True)
