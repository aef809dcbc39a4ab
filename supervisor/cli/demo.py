"""`supervisor demo`."""

import argparse

from supervisor.cli.watch import require_terminal, theme_argument

demo_arguments = theme_argument


def demo(arguments: argparse.Namespace) -> int:
    require_terminal("run it in one")
    from supervisor.demo.stage import staged
    from supervisor.ui.live.launch import run_live

    with staged() as stage:
        return run_live(stage.places, stage.log, arguments.theme, stage.attach)
