"""Prints 'N passed, N failed, N skipped' for a Meson testlog.json."""

import json
import sys
from pathlib import Path

results: list[str] = [json.loads(line)["result"] for line in Path(sys.argv[1]).read_text().splitlines()]
passed = results.count("OK") + results.count("EXPECTEDFAIL")
skipped = results.count("SKIP")
print(f"{passed} passed, {len(results) - passed - skipped} failed, {skipped} skipped")
