"""Measures how many faults in the judge and the bounds its own tests find.

Each mutant is one source file with one random change, linked in place of the build's own.

    cmake --build build --target test-judge
    python3 tools/mutants/judge_mutants.py build --count 40 --seed 1
"""

import argparse
import json
import shlex
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from mutants import equivalents
from sites import PRELUDE, ROOT, Site, shuffled, sites_in

SOURCES = ("harness/judge/**/*.cpp", "oracles/accuracy/*.cpp", "oracles/enclosure/*.cpp")
# These lay out files and pictures, and decide nothing.
LEFT_OUT = ("error_map.cpp", "subject.cpp", "precise_results.cpp")
TESTS = "test-judge"
HANG_SECONDS = 120


def with_output(command: list[str], output: Path) -> list[str]:
    place = command.index("-o") + 1
    return [*command[:place], str(output), *command[place + 1 :]]


class Trial:
    def __init__(self, build: Path, work: Path) -> None:
        self.build = build
        self.work = work
        entries = json.loads((build / "compile_commands.json").read_text())
        self.commands = {entry["file"]: shlex.split(entry["command"]) for entry in entries}
        steps = subprocess.check_output(["ninja", "-t", "commands", TESTS], cwd=build, text=True)
        last = shlex.split(steps.splitlines()[-1].split("&&")[1])
        self.link = with_output(last, work / TESTS)

    def succeeds(self, command: list[str]) -> bool:
        run = subprocess.run(command, cwd=self.build, capture_output=True, check=False)
        return run.returncode == 0

    def tests_pass(self, *objects: Path) -> bool:
        """An object that comes before the libraries takes the place of theirs."""
        if not self.succeeds([self.link[0], *map(str, objects), *self.link[1:]]):
            raise RuntimeError(f"cannot link {objects}")
        limits = ["prlimit", f"--cpu={HANG_SECONDS}", "--core=0"]
        return self.succeeds([*limits, str(self.work / TESTS), "--gtest_fail_fast"])

    def unit_of(self, source: Path) -> tuple[str, str]:
        """The file that the build compiles for a source, and text that includes the same."""
        line = f'#include "{source}"\n'
        if str(source) in self.commands:
            return str(source), line
        units = ((unit, Path(unit).read_text()) for unit in self.commands)
        return next((unit, text) for unit, text in units if line in text)

    def outcome(self, site: Site) -> str:
        original = ROOT / site.file
        mutant = self.work / "mutant.cpp"
        mutant.write_text(site.apply(original.read_text()))
        unit, text = self.unit_of(original)
        source = self.work / "unit.cpp"
        source.write_text(PRELUDE + text.replace(str(original), str(mutant)))
        target = self.work / "mutant.o"
        command = [word for word in self.commands[unit] if word != unit]
        if not self.succeeds([*with_output(command, target), "-w", "-O1", str(source)]):
            return "does not compile"
        if not self.tests_pass(target):
            return "caught"
        return "equivalent" if site.name in equivalents() else "survives"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help=f"made by Ninja, with {TESTS} built")
    parser.add_argument("--count", type=int, default=40, help="mutants that compile")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    files = sorted(file for pattern in SOURCES for file in ROOT.glob(pattern))
    sites = [site for file in files if file.name not in LEFT_OUT for site in sites_in(file)]
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as work:
        trial = Trial(options.build.resolve(), Path(work))
        if not trial.tests_pass():
            raise RuntimeError("the unchanged code fails its tests")
        for site in shuffled(sites, options.seed):
            if counts.total() - counts["does not compile"] == options.count:
                break
            outcome = trial.outcome(site)
            counts[outcome] += 1
            print(f"{outcome}: {site.name}", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()
