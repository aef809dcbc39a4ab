"""The sessions of many trees, for a command that looks once."""

import os
import time
from collections.abc import Callable

from supervisor.agents.directory import LogDirectory
from supervisor.errors import SupervisorError
from supervisor.places import Places, places_of
from supervisor.rules.standing import Standing, most_in_need_first
from supervisor.service.connect import look


def survey(home: Places | None, on_problem: Callable[[str, SupervisorError], None]) -> list[Standing]:
    """Those of `home`'s repository, or with none of every repository. The most in need come first."""
    directory = LogDirectory(os.environ, home.root if home else "")
    directory.search()
    found: list[Standing] = []
    for root in dict.fromkeys([*([home.root] if home else ()), *directory.trees()]):
        try:
            places = home if home and root == home.root else places_of(root)
            found += look(places, lambda client: client.sessions(), directory)
        except SupervisorError as error:
            on_problem(root, error)
    return most_in_need_first(found, time.time())
