"""Checks a segment report. Usage: VERIFIER EXAMPLE-FOLDER SCRATCH-PREFIX [CHROMIUM]

Given a browser, it checks the page as that has parsed it, and leaves SCRATCH-PREFIX.png.
"""

import base64
import json
import struct
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

verifier, example, prefix, *browser = sys.argv[1:]
NAMES = [f"<script>alert({i})</script> & \"'</svg>" for i in range(10)]


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, tag, attribute):
        return [attributes.get(attribute) for name, attributes in self.tags if name == tag]


def report(*options):
    path, names = Path(f"{prefix}.html").absolute(), Path(f"{prefix}.txt")
    names.write_text("\n".join(NAMES))
    ends = ["--from", f"{example}/sneaker.txt", "--to", f"{example}/ankle_boot.txt"]
    words = ["segment", *ends, "--label", "7", "--names", names, "--report", path, "--json"]
    record = json.loads(subprocess.check_output([verifier, *words, *options]).splitlines()[0])
    if not browser:
        return record, Page(path.read_text())
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    shot = [f"--screenshot={prefix}.png", "--window-size=1000,700", "--dump-dom"]
    command = [*browser, "--headless", "--no-sandbox", *offline, *shot, path.as_uri()]
    return record, Page(subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL))


_, page = report("--timeout", "0")
assert "timed out" in page.text and set(page.all("figure", "class")) == {"undecided"}

_, page = report("--method", "sampling", "--width", "0.2")
assert "Statistical, not proved" in page.text and "proved" not in page.all("rect", "class")

record, page = report()
assert all(name in page.text for name in NAMES) and not page.all("script", "src")
assert page.all("path", "class").count("curve") == len(NAMES)
assert f"{int(record['lower'][0] * 1e7) / 1e7:.7f} to " in page.text
((begin, end),) = record["violations"]
states = ["violated" if begin <= i / 10 <= end else "proved" for i in range(11)]
assert page.all("figure", "class") == states and len(set(states)) == 2, states
images = [source.removeprefix("data:image/png;base64,") for source in page.all("img", "src")]
assert len(set(images)) == len(states)
for image in images:
    assert struct.unpack(">II", base64.b64decode(image, validate=True)[16:24]) == (28, 28)
