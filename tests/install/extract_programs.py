"""extract_programs.py DIR PAGE.md...: writes each C or C++ block that has a main to DIR/PAGE-NN.c or .cpp."""

import re
import sys
from pathlib import Path

BLOCK = re.compile(r"^```(c|cpp)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

directory, *pages = map(Path, sys.argv[1:])
directory.mkdir()
for page in pages:
    for number, (language, code) in enumerate(BLOCK.findall(page.read_text(encoding="utf-8")), start=1):
        if re.search(r"^int main\(", code, re.MULTILINE):
            (directory / f"{page.stem}-{number:02}.{language}").write_text(code, encoding="utf-8")
