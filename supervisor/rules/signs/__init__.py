"""What a prompt says about the agent's last try: that something is wrong, that it still is, or that it works."""

from supervisor.rules.signs.prompt import PromptSigns, judge

__all__ = ["PromptSigns", "judge"]
