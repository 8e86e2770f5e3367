"""Opening pages in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

# A frame gives any width, where a window has a smallest one. The script is outside, since reports allow none.
_FRAME = """<iframe src="{url}" width="{width}" height="900" style="border: 0" onload="
const page = this.contentDocument, images = [...page.images];
document.querySelector('pre').textContent = JSON.stringify({{
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  images: images.length,
  broken: images.filter(image => !image.naturalWidth).length,
  outside: [...page.querySelectorAll('[src], [href]')].filter(part => !part.src?.startsWith('data:')).length,
  text: page.body.innerText,
}})"></iframe>"""


def find_chromium():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        pytest.skip("No browser. Put Chromium or Chrome on the PATH, for one with `sudo apt install chromium`.")
    return chromium


def open_page(path, width):
    chromium = find_chromium()
    with tempfile.TemporaryDirectory() as folder:
        frame = Path(folder, "frame.html")
        frame.write_text("<pre></pre>" + _FRAME.format(url=path.as_uri(), width=width))
        command = [chromium, "--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
        command += ["--disable-component-update", "--disable-sync", "--disable-quic", f"--user-data-dir={folder}"]
        command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
        command += ["--allow-file-access-from-files", "--dump-dom", frame.as_uri()]
        dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    return json.loads(html.unescape(re.search(r"<pre>(.*)</pre>", dom, re.DOTALL)[1]))
