"""Applies the mutations of mutations/, one at a time, to the copy of the project that scripts/mutate has made."""

import argparse
import re
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SIMULATOR = "tests/sim/sim"
HANG_SECONDS = 600


class StaleMutation(Exception):
    pass


@dataclass(frozen=True)
class Mutation:
    name: str
    file: str
    old: str
    new: str

    def applied_to(self, project: Path) -> str:
        """The mutated text of the file. Line breaks and indentation need not match."""
        path = project / self.file
        text = path.read_text() if path.exists() else ""
        pattern = r"\s+".join(re.escape(word) for word in self.old.split())
        mutated, matches = re.subn(pattern, lambda _: self.new, text)
        if matches != 1:
            raise StaleMutation(f"{self.name}: `{self.old}` occurs {matches} times in {self.file}, not once")
        return mutated


def find_failure(tree: Path, what: str) -> str | None:
    """Builds and runs the simulator. Returns the scenario that failed and how, or None if all passed."""
    build = subprocess.run(["ninja", "-C", tree, SIMULATOR], capture_output=True, text=True)
    if build.returncode != 0:
        sys.exit(f"{build.stdout}{what} does not build")
    run = subprocess.run([tree / SIMULATOR], capture_output=True, text=True, timeout=HANG_SECONDS)
    if run.returncode == 0:
        return None
    verdict = re.search(r"^FAILED(?:\. Replay with: \S+)? (.*)", run.stdout, re.MULTILINE)
    if verdict is None:
        sys.exit(f"{run.stdout}{run.stderr}with {what}, the simulator ended without a verdict")
    how = f"signal {-run.returncode}" if run.returncode < 0 else run.stdout.splitlines()[0][:60]
    return f"{verdict[1]}: {how}"


def is_caught(mutation: Mutation, source: Path, tree: Path) -> bool:
    path = source / mutation.file
    original = path.read_text()
    path.write_text(mutation.applied_to(source))
    try:
        failure = find_failure(tree, f"the mutation '{mutation.name}'")
    finally:
        path.write_text(original)
    print(f"caught    {mutation.name}\n          by {failure}" if failure else f"SURVIVED  {mutation.name}", flush=True)
    return failure is not None


def check_all_apply(mutations: list[Mutation]) -> None:
    stale: list[str] = []
    for mutation in mutations:
        try:
            mutation.applied_to(HERE.parent.parent)
        except StaleMutation as error:
            stale.append(str(error))
    if stale:
        sys.exit("\n".join([*stale, "Bring these up to date in tests/sim/mutations/."]))


def main() -> None:
    parser = argparse.ArgumentParser(usage="scripts/mutate [--dry-run] [PART_OF_NAME]")
    parser.add_argument("source", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("tree", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("part", nargs="?", default="", help="only the mutations whose name contains this")
    parser.add_argument("--dry-run", action="store_true", help="only check that each mutation still applies")
    arguments = parser.parse_intermixed_args()

    table = tomllib.loads("\n".join(path.read_text() for path in sorted(HERE.glob("mutations/*.toml"))))
    mutations = [Mutation(name, **fields) for name, fields in table.items() if arguments.part in name]
    if not mutations:
        sys.exit(f"no mutation's name contains '{arguments.part}'")
    check_all_apply(mutations)
    if arguments.dry_run:
        print(f"{len(mutations)} mutations apply")
        return

    if failure := find_failure(arguments.tree, "the unchanged core"):
        sys.exit(f"the unchanged core fails {failure}")
    caught = sum(is_caught(mutation, arguments.source, arguments.tree) for mutation in mutations)
    print(f"{caught} of {len(mutations)} mutations caught")
    sys.exit(caught != len(mutations))


if __name__ == "__main__":
    main()
