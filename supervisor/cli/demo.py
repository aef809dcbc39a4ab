"""`supervisor demo`."""

import argparse

from supervisor.cli.common_options import require_terminal, theme_argument


def demo_arguments(parser: argparse.ArgumentParser) -> None:
    theme_argument(parser)
    story = parser.add_mutually_exclusive_group()
    story.add_argument("--board", action="store_true", help="play five agents at once, each in a tree of its own")
    story.add_argument("--no-tests", action="store_true", help="play a project with no tests, where you are the check")


def demo(arguments: argparse.Namespace) -> int:
    require_terminal("run it in one")
    from supervisor.demo.stage import staged
    from supervisor.ui.live.launch import run_live

    with staged(tests=not arguments.no_tests, board=arguments.board) as stage:
        return run_live(
            stage.places, stage.log, arguments.theme, stage.attach, everywhere=arguments.board, env=stage.env
        )
