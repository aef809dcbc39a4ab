import pytest

from supervisor.analysis.commit_message import Convention, problems

SCOPED = Convention("the latest commits have it", scoped=True)


@pytest.mark.parametrize(
    "message",
    [
        *(
            f"{kind}(cart): round down"
            for kind in ["fix", "feat", "docs", "refactor", "test", "chore", "perf", "security"]
        ),
        "feat(api/v2)!: drop the old route\n\nNobody calls it.\n",
        "# Please enter the commit message\n\nfix(cart): round down\r\n# On branch main\n",
        "ci(cart): cache the wheels",
        "fixup! Round down",
        "squash! Round down\nand say why",
        "amend! Round down",
        "Merge branch 'discounts' into main",
        "Merge pull request #12 from shop/discounts",
        'Revert "fix(cart): round down"\n\nThis reverts commit 9fceb02.',
    ],
)
def test_a_good_message_has_no_problems(message):
    assert problems(message, SCOPED) == ""


@pytest.mark.parametrize(
    ("message", "problem"),
    [
        ("# only a comment\n", "empty"),
        ("fix bug", "type(scope): description"),
        ("Merge the two carts", "type(scope): description"),
        ("tweak(cart): tidy", "not one of fix, feat"),
        ("fix: round down", "no (scope)"),
        ("fix(cart): ", "no description"),
        ("fix(cart):round down", "a space"),
        ("fix(cart): round down\nbecause", "a blank line"),
        ("set password=hunter2", "password=[masked]"),
    ],
)
def test_a_bad_message_is_told_what_it_lacks(message, problem):
    assert problem in problems(message, SCOPED)
