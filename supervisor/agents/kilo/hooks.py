"""Kilo's plugin, which is OpenCode's in another folder."""

from supervisor.agents.opencode.hooks import OpenCodeHooks
from supervisor.agents.opencode.log import Kilo


class KiloHooks(OpenCodeHooks):
    agent = Kilo.agent
    program = "kilo"
    file = ".kilo/plugins/supervisor.js"
    reach = "repository"


DIALECT = KiloHooks()
