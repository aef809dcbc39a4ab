"""The real program in a real pseudo-terminal."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from tests.support.agent import GOOD, bad
from tests.support.cli import COMMAND, supervisor, until
from tests.support.git import write
from tests.support.terminal import Terminal

LEAVES_THE_SCREEN, SHOWS_THE_CURSOR = b"\x1b[?1049l", b"\x1b[?25h"


def terminal(folder, *words, command=COMMAND, **env):
    return Terminal([*command, *words], folder, {**os.environ, "TERM": "xterm-256color", **env})


def is_clean(screen):
    echoes = screen.finish()
    return (
        echoes
        and LEAVES_THE_SCREEN in screen.last
        and screen.last.rfind(SHOWS_THE_CURSOR) > screen.last.rfind(b"\x1b[?25l")
    )


@pytest.mark.parametrize("ending", ["q", "\x03", signal.SIGTERM])
def test_the_terminal_is_left_clean(shop, ending):
    with terminal(shop.root) as screen:
        screen.wait_for("Waiting for an agent")
        screen.type(ending) if isinstance(ending, str) else screen.process.send_signal(ending)
        assert is_clean(screen)
        assert b"\x1b[23;2t" in screen.last
        assert screen.process.returncode == 0


@pytest.mark.parametrize(
    ("module", "method", "key"),
    [
        ("ui.live.screen", "LiveScreen.action_do", "d"),
        ("engine.commands", "Commands.evidence", "\r"),
        ("engine.engine", "Engine.react", ""),
    ],
)
def test_a_crash_leaves_it_clean_too_with_a_log_to_send(shop, module, method, key):
    code = (
        f"import supervisor.{module} as m, supervisor.cli.main as cli; m.{method} = lambda *_, **__: 1 / 0; cli.main()"
    )
    shop.agent.prompt().attempt()
    with terminal(shop.root, command=[sys.executable, "-c", code]) as screen:
        if key:
            screen.wait_for("attempt 1")
            screen.type(key)
        assert is_clean(screen)
    said = screen.last.partition(LEAVES_THE_SCREEN)[2].decode()
    assert "Traceback" not in said
    with open(said.split("please send ")[1].split(" with")[0]) as log:
        assert "ZeroDivisionError" in log.read()


def test_a_file_opens_in_the_editor(shop, tmp_path):
    shop.agent.prompt().attempt()
    with terminal(shop.root, EDITOR=f"sh -c 'echo \"$0\" > {tmp_path}/opened'") as screen:
        screen.wait_for("attempt 1")
        screen.type("o")
        screen.wait_for("\x1b[?1049h")
    assert (tmp_path / "opened").read_text() == f"{shop.root}/tests/test_cart.py\n"


@pytest.mark.parametrize(("answer", "status", "text"), [("y", 0, GOOD), ("", 1, bad(1))])
def test_rollback_asks(shop, answer, status, text):
    supervisor(shop.root, "checkpoint")
    write(shop.root, {"shop/cart.py": bad(1)})
    with terminal(shop.root, "rollback") as screen:
        screen.wait_for("[y/N]")
        screen.type(f"{answer}\n")
        screen.finish()
        assert (screen.process.returncode, shop.read("shop/cart.py")) == (status, text)


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_split_opens_the_agent_and_the_pane_side_by_side(shop, tmp_path_factory):
    sockets = {"TMUX_TMPDIR": str(tmp_path_factory.mktemp("t"))}

    def tmux(*words):
        return subprocess.run(
            ["tmux", *words], env=os.environ | sockets, capture_output=True, text=True, check=False
        ).stdout

    try:
        with terminal(
            shop.root, "split", "--width", "40", "--", "sh", "-c", "echo 'it is #me;'; cat", **sockets
        ) as screen:
            until(lambda: screen.drain(0.05) or "○ 0/3" in tmux("capture-pane", "-p", "-t", "0.1"))
            assert "it is #me;" in tmux("capture-pane", "-p", "-t", "0.0").replace("\n", "")
            assert tmux("list-panes", "-F", "#{pane_active}").split() == ["1", "0"]
    finally:
        tmux("kill-server")
