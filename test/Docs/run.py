#!/usr/bin/python3
"""Runs the commands in the manual's `console` blocks, and checks the output and links it shows.

The pages share one folder, so a command that an earlier page ran is not run
again. Shown output may leave out lines, which it marks with "...". Numbers may differ a little.
"""

import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")


def is_alike(shown, printed):
    shown, printed = (NUMBER.split(" ".join(line.split())) for line in (shown, printed))
    return shown[::2] == printed[::2] and all(
        math.isclose(float(a), float(b), rel_tol=0.02, abs_tol=1e-5)
        for a, b in zip(shown[1::2], printed[1::2], strict=True)
    )


def faults_in_commands(page, folder, known):
    for block in BLOCK.findall(page.read_text()):
        _, *parts = COMMAND.split(block)
        for command, shown in zip(parts[::2], parts[1::2], strict=True):
            if command not in known:
                known[command] = subprocess.run(
                    ["bash", "-c", f"set -e -o pipefail; exec 2>&1; {command}"],
                    cwd=folder,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            done = known[command]
            printed = iter(done.stdout.splitlines())
            wanted = [line for line in shown.splitlines() if line != "..."]
            if bool(done.returncode) != ("error:" in shown) or not all(
                any(is_alike(line, other) for other in printed) for line in wanted
            ):
                yield f"$ {command}\nexited with {done.returncode} and printed:\n{done.stdout}"


def faults_in_links(page):
    for path, anchor in LINK.findall(re.sub(r"(?s)```.*?```", "", page.read_text())):
        target = page.parent / path if path else page
        if not target.exists():
            yield f"no file {path}"
        elif anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            if anchor not in (
                re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
            ):
                yield f"no heading #{anchor} in {target.name}"


def main():
    first = [ROOT / "README.md", ROOT / "docs/tutorial.md"]
    pages = first + sorted(set(ROOT.glob("docs/*.md")) - set(first))
    known, faults = {}, 0
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "examples").symlink_to(ROOT / "examples")
        for page in pages:
            for fault in [*faults_in_commands(page, folder, known), *faults_in_links(page)]:
                print(f"{page.relative_to(ROOT)}: {fault}")
                faults += 1
    print(f"{len(known)} commands in {len(pages)} pages, {faults} faults")
    return 1 if faults or not known else 0


if __name__ == "__main__":
    sys.exit(main())
