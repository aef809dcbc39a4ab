"""What a preview says about git: the commits that stay, and how the person could take them back."""

from supervisor.text import count, one_line
from supervisor.tree.git import Git
from supervisor.tree.types import Commit, Head

_MOST_COMMITS = 200


def warnings_for(then: Head, now: Head) -> list[str]:
    warnings = []
    if now.operation:
        warnings.append(f"A {now.operation} is under way. The files go back, and the {now.operation} stays open.")
    elif then.operation:
        warnings.append(f"The checkpoint was saved during a {then.operation}, so its files may hold conflict markers.")
    if then.branch != now.branch:
        warnings.append(f"The branch has changed from {_name(then)} to {_name(now)}. You stay on {_name(now)}.")
    return warnings


def _name(head: Head) -> str:
    return one_line(head.branch) or "a detached HEAD"


def commits_since(git: Git, then: Head, now: Head) -> tuple[list[Commit], list[str], list[str]]:
    """The commits made since, the commands that would take them back, and warnings."""
    if then.commit == now.commit or not now.commit:
        return [], [], []
    rewritten = "The history was rewritten or reset after the checkpoint. It stays as it is now."
    if then.commit and not git.text("rev-parse", "--quiet", "--verify", f"{then.commit}^{{commit}}", ok=(0, 1)):
        return [], [], [rewritten]
    span = [now.commit, *([f"^{then.commit}"] if then.commit else [])]
    unpushed = set(git.text("rev-list", *span, "--not", "--remotes", "--").split())
    log = git.fields("log", "-z", "--encoding=UTF-8", "--topo-order", "--format=%H %P%n%s", *span, "--")
    rows = [(ids.split(), subject) for ids, _, subject in (row.partition("\n") for row in log)]
    commits = [Commit(ids[0], one_line(subject), ids[0] not in unpushed) for ids, subject in rows]
    warnings = (
        [f"{count(len(commits) - _MOST_COMMITS, 'older commit')} not listed."] if len(commits) > _MOST_COMMITS else []
    )
    advice = []
    if then.branch != now.branch or now.operation:
        pass  # no one command is right for these
    elif then.commit and not any(then.commit in ids[1:] for ids, _ in rows):
        warnings.append(rewritten)
    elif not any(commit.pushed for commit in commits):
        advice = [f"git reset --soft {then.commit[:12]}" if then.commit else "git update-ref -d HEAD"]
    else:
        # Unpushed commits on top are reverted too: git will not revert under what a soft reset leaves staged.
        own = " ".join(oid[:12] for oid in git.text("rev-list", "--first-parent", *span, "--").split())
        mainline = "-m 1 " if any(len(ids) > 2 for ids, _ in rows) else ""
        advice = [f"git revert --no-edit {mainline}{own}"]
        warnings.append("To revert pushed commits, run the command before the rollback, or commit the restored files.")
    return commits[:_MOST_COMMITS], advice, warnings
