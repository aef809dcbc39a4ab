from hypothesis import given
from hypothesis import strategies as st

from supervisor.patches import changing_hunks, parse
from tests.support.git import git, make_repo, write


def test_gits_own_patch_gives_each_file_with_its_kind_and_line_ranges(tmp_path):
    long = [f"line {number}\n" for number in range(1, 31)]
    root = make_repo(tmp_path / "repo", {"long.txt": "".join(long), "gone b/x.txt": "x\n", "q.sql": "-- a/one\nend\n"})
    long[1], long[27] = "second\n", ""
    write(root, {"long.txt": "".join(long), 'tab\t"é".txt': "new\n", "q.sql": "++ b/two\nend\n", "blob": "\0"})
    (root / "gone b/x.txt").unlink()
    git(root, "add", "-A")
    files = {file.path: file for file in parse(git(root, "diff", "--cached", "--no-renames"))}

    kinds = {"blob": "add", "gone b/x.txt": "delete", "long.txt": "modify", "q.sql": "modify", 'tab\t"é".txt': "add"}
    assert {path: file.kind for path, file in files.items()} == kinds
    ranges = [(hunk.old, hunk.new) for hunk in files["long.txt"].hunks]
    assert ranges == [(range(1, 6), range(1, 6)), (range(25, 31), range(25, 30))]
    assert files["q.sql"].hunks[0].lines == ["--- a/one", "+++ b/two", " end"]
    assert (files["blob"].hunks, files["blob"].remarks[0][:12]) == ([], "Binary files")


def test_a_logs_bare_and_cut_hunks_are_read():
    patch = "--- a/a.py\n+++ b/a.py\n@@ def total():\n-1\n+2\n@@ -9,50 +9,50 @@\n x\n--- a/b.py\n+++ b/b.py\n@@\n+3"
    first, second = parse(patch)
    assert [(hunk.old, hunk.lines) for hunk in first.hunks] == [(None, ["-1", "+2"]), (range(9, 59), [" x"])]
    assert (second.path, second.diff) == ("b.py", "@@\n+3\n")
    assert [(hunk.before, hunk.after) for hunk in changing_hunks(first.diff)] == [
        ("def total():\n1\n", "def total():\n2\n")
    ]


@given(
    st.lists(
        st.sampled_from(["@@", "@@ -1 +1,0 @@ f", "+a", "-b", " c", "", "\\ No newline", "$ ls", "--- x", "+++ y"])
    )
)
def test_no_line_of_a_hunk_is_lost(lines):
    text = "".join(f"{line}\n" for line in lines)
    assert "".join(file.diff for file in parse(text)) == text
