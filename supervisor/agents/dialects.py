"""The dialect of each agent that has hooks."""

from importlib import import_module

from supervisor.agents.hooks.dialect import Dialect
from supervisor.agents.table import AGENTS

DIALECTS: dict[str, Dialect] = {name: import_module(one.hooks).DIALECT for name, one in AGENTS.items() if one.hooks}
