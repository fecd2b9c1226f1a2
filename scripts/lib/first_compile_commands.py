"""Filters a compile_commands.json down to each file's first entry, since clang-tidy repeats its work for every one."""

import json
import sys

first: dict[str, dict[str, str]] = {}
for entry in json.load(sys.stdin):
    first.setdefault(entry["file"], entry)
json.dump(list(first.values()), sys.stdout)
