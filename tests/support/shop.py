"""A real repository, a stand-in agent, and the real engine stepped by hand."""

import json

from supervisor.engine.commands import Commands
from supervisor.engine.engine import Engine
from supervisor.places import Places
from tests.support.agent import SHOP, Agent
from tests.support.cli import decisions
from tests.support.git import make_repo, write


def configure(root, **sections):
    write(root, {".kiro/refactor/config.json": json.dumps(sections)})


class WatchedAgent(Agent):
    """The engine reads each row as it is written, as it does beside an agent that takes its time."""

    shop = None

    def append(self, text):
        super().append(text)
        if self.shop.engine:
            self.shop.step()


class Shop:
    def __init__(self, folder, home, files=SHOP):
        self.root, self.home = make_repo(folder / "shop", files), home
        self.engine = self.commands = None
        self.agent = self.new_agent()

    def new_agent(self, **options):
        agent = WatchedAgent(self.root, self.home, **options)
        agent.shop = self
        return agent

    def start(self):
        self.stop()
        self.engine = Engine(Places(self.root))
        self.commands = Commands(self.engine)
        self.engine.start()
        return self.step()

    def stop(self):
        if self.engine:
            self.engine.close()
            self.engine = None

    def step(self):
        self.engine.catch_up()
        self.engine.inspect()
        return self

    def person_writes(self, files):
        write(self.root, files)
        self.engine.touched(set(files))
        return self.step()

    def roll_back(self, target="", keep=()):
        preview = self.commands.preview("specific" if target else "last", target)
        return self.commands.restore(preview.token, keep)

    def read(self, name):
        return (self.root / name).read_text()

    def document(self, kind):
        return max((self.root / ".kiro/refactor/sessions").glob(f"*/{kind}-*.md")).read_text()

    @property
    def view(self):
        return self.engine.view()

    @property
    def decisions(self):
        return decisions(self.root)
