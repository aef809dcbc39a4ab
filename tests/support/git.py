"""Real repositories for tests."""

import subprocess

IDENTITY = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "protocol.file.allow=always"]


def git(folder, *words, check=True):
    done = subprocess.run(["git", *IDENTITY, "-C", str(folder), *words], capture_output=True, check=False)
    assert not check or done.returncode == 0, done.stderr.decode()
    return done.stdout.decode(errors="surrogateescape").strip()


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def make_repo(folder, files, *init_flags):
    """A repository on branch main; with no files it has no commit."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main", *init_flags)
    write(folder, files)
    if files:
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", "Start")
    return folder.resolve()


def sh(folder, command):
    """A shell command, in which git can commit."""
    script = f'git() {{ command git {" ".join(IDENTITY)} "$@"; }}; {command}'
    done = subprocess.run(["sh", "-c", script], cwd=folder, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
