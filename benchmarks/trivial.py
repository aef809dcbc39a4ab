"""The yardstick: a Textual app that shows a word, and with a folder named, the files that change in it."""

import os
import sys

from textual.app import App
from textual.widgets import Static


class Trivial(App):
    def compose(self):
        yield Static("trivial", markup=False)

    def on_ready(self):
        if sys.argv[1:]:
            self.run_worker(self.follow(sys.argv[1]))

    async def follow(self, folder):
        from watchfiles import awatch

        async for changes in awatch(folder, debounce=50, step=10):
            self.query_one(Static).update(" ".join(os.path.basename(path) for _, path in changes))


Trivial().run()
