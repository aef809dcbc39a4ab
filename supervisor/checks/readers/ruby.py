"""rspec."""

from supervisor.checks.readers.reading import Reading, blocks
from supervisor.checks.signatures import exception
from supervisor.lazy_regex import pattern

_CASE = pattern(r"^  \d+\) (.+)$")
_RERUN = pattern(r"^rspec '?([^\s:\[']+)\S* # (.*)")
_NOT_LOADED = pattern(r"^An error occurred while loading (\S+\.rb)")
_RAISED = pattern(r"^ *((?:\w+::)*[A-Z]\w+):\n +(.*)")
_EXPECTED = pattern(r"^ +(expected.*(?:\n +got: .*)?)")
_FRAME = pattern(r"^ *# (\S+\.rb):\d+")
_TOTAL = pattern(r"^(\d+) examples?, (\d+) failures?(?:, \d+ pending)?(?:, (\d+) errors? occurred)?")


def rspec(text: str, reading: Reading) -> None:
    files = {title: file for file, title in _RERUN.findall(text)}
    # Pending examples are printed as failures too, under a heading of their own.
    details = text.partition("Failures:\n")[2] or ("" if "Pending:" in text else text)
    for case, body in blocks(_CASE, details):
        frames = _FRAME.findall(body)
        file = files.get(case[1]) or next((file for file in reversed(frames) if file.endswith("_spec.rb")), "")
        if "Failure/Error" in body and file and (case[1] in files or not files):
            path = reading.folder.relative(file)
            _failed(reading, f"{path} > {case[1]}", path, body)
    for title, file in files.items():
        path = reading.folder.relative(file)
        reading.test(f"{path} > {title}", path=path)
    for found, body in blocks(_NOT_LOADED, text):
        path = reading.folder.relative(found[1])
        _failed(reading, path, path, body)
    for total in _TOTAL.finditer(text):
        failed = int(total[2]) + int(total[3] or 0)
        if failed or total[1] != "0":
            reading.conclude(total[0], failed)
        else:
            reading.nothing_ran("no examples found")


def _failed(reading: Reading, name: str, path: str, body: str) -> None:
    if raised := _RAISED.search(body):
        message = f"{raised[1].rpartition(':')[2]}: {raised[2]}"
        how = exception(message)
    else:
        expected = _EXPECTED.search(body)
        message, how = expected[1] if expected else body.strip()[:300], "expectation"
    reading.test(name, how, message, path, _FRAME.findall(body))
