"""JavaScript errors and their stacks, which every runner prints in much the same way."""

from supervisor.checks.readers.reading import Reading, first_line
from supervisor.checks.signatures import exception
from supervisor.lazy_regex import pattern

SCRIPT = r"\.(?:[cm]?[jt]sx?|vue|svelte)"
ERROR = pattern(r"^[ \t]*((?:\w*(?:Error|Exception)|error)(?: \[\w+\])?: .*)")
_FILE = pattern(rf"(?:^|[ (])((?:file://)?[\w./@+~-]+{SCRIPT}):\d+")


def files_in(body: str) -> list[str]:
    return _FILE.findall(body)


def failed_test(reading: Reading, name: str, path: str, body: str) -> None:
    """`body` starts with the error. Without a `path`, the outermost of the project's frames is the test's."""
    message, files = first_line(body), files_in(body)
    path = path or next(filter(None, map(reading.folder.own, reversed(files))), "")
    reading.test(name, exception(message) if message else "", message, path, files)


def in_file(path: str, title: str) -> str:
    return " > ".join(filter(None, (path, title.replace(" › ", " > ").strip())))
