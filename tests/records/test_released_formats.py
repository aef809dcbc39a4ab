"""What a release stored opens, whole, in every later one. These archives are never made again."""

import tarfile
from pathlib import Path

from tests.support.agent import GOOD, bad
from tests.support.cli import as_json, decisions, supervisor


def test_format_1(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.gz")) as archive:
        archive.extractall(tmp_path, **({"filter": "data"} if hasattr(tarfile, "data_filter") else {}))
    root = tmp_path / "shop"
    status = as_json(root, "status")
    assert (status["attempt"], status["halted"], status["proposal"]) == (3, True, True)
    assert "Rollback complete: restored 1 file to checkpoint-002-green" in decisions(root)
    assert list(root.glob(".kiro/refactor/sessions/*/failure-report-*.md"))
    assert "# fixed" in supervisor(root, "errors", "export").stdout
    assert (root / "shop/cart.py").read_text() == bad(4)
    for checkpoint, text in (("before lunch", GOOD + "# fixed\n"), ("1", bad(1)), ("0", GOOD)):
        supervisor(root, "rollback", checkpoint, "--yes")
        assert (root / "shop/cart.py").read_text() == text
