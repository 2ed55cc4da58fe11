"""`suite mine` beside `git log -p`, on 30,000 small commits or on the repository in $MINE."""

import os
import random
import subprocess
import sys
import tempfile

COMMITS = 30_000
SUBJECTS = ("Fix the order of {}", "Add {} to the report", "Check {} first", "Tidy {}")


def make(folder):
    """Small commits are the worst case, as git then has little to do for each."""
    chance, script = random.Random(0), []
    files = [[f"    value_{n} = read(item, {n})\n" for n in range(100)] for _ in range(200)]
    for number in range(COMMITS):
        which, start = chance.randrange(200), chance.randrange(97)
        files[which][start : start + 3] = [f"    new_{number} = load(key, {n})\n" for n in range(3)]
        subject, text = chance.choice(SUBJECTS).format(f"part {number}"), "".join(files[which])
        script += [
            f"commit refs/heads/main\ncommitter a <a@example.org> {10**9 + number} +0000",
            f"data {len(subject)}\n{subject}\nM 644 inline src/{which // 20}/m{which}.py",
            f"data {len(text)}\n{text}",
        ]
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    imported = ["git", "-C", folder, "fast-import", "--quiet"]
    subprocess.run(imported, input="\n".join(script).encode(), check=True)


def cpu(*command):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        _, status, used = os.wait4(child.pid, 0)
    assert status == 0
    return used.ru_utime + used.ru_stime, used.ru_maxrss >> 10


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        folder = os.environ.get("MINE") or scratch
        if folder == scratch:
            make(folder)
        theirs, their_size = cpu("git", "-C", folder, "log", "-p")
        ours, size = cpu(sys.executable, "-m", "benchlib", "suite", "mine", folder)
    figures = f"{ours:.1f} s beside {theirs:.1f} s of CPU; {size} MiB beside {their_size} MiB"
    yield "suite mine / git log -p", ours / theirs, 2, figures
