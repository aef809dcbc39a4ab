"""Goes to the tmux pane of a session's agent."""

import os

from supervisor import tmux
from supervisor.agents.dialects import DIALECTS
from supervisor.errors import Refused
from supervisor.places import git_folders
from supervisor.rules.standing import Standing


def jump_to(standing: Standing) -> None:
    """Raises Refused, with why, rather than guess."""
    dialect = DIALECTS.get(standing.agent)
    program = dialect.program if dialect else standing.agent
    # An agent that has gone into a worktree may have its terminal still in the main checkout.
    others = (standing.root, os.path.dirname(git_folders(standing.root)[1]))
    found = tmux.panes_of(tmux.Sought(program, others, standing.session, standing.task, standing.pid))
    if not found:
        raise Refused(f"no tmux pane runs {program} in {standing.place}", "start agents inside tmux to jump to them")
    if found[1:]:
        names = ", ".join(pane.id for pane in found)
        raise Refused(
            f"{len(found)} tmux panes run {program} in {standing.place} ({names}), and nothing tells which it is"
        )
    tmux.go_to(found[0])
