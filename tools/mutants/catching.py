"""Tests a plugin with the unchanged tosavec: by a suite, or by fuzzing."""

import json
import re
import shutil
from pathlib import Path

from building import run
from sites import ROOT, Site

HANG_SECONDS = 40
# The exit status of tosavec when it could not test at all.
CANNOT_TEST = 2


class Tester:
    def __init__(self, build: Path, work: Path, spec: str) -> None:
        self.tosavec = build / "tosavec"
        self.spec = ("--spec", spec)
        self.work = work
        self.default_suite = work / "suite"
        if not self.default_suite.exists():
            unfinished = work / "unfinished"
            run(self.tosavec, "gen", *self.spec, "-j1", "-o", unfinished).check_returncode()
            unfinished.rename(self.default_suite)
        self.operators = run(self.tosavec, "list", "ops", *self.spec).stdout.split()

    def operators_of(self, site: Site) -> list[str]:
        """Those that the file names, if it is about certain operators; otherwise all."""
        source = (ROOT / site.file).read_text()
        if not re.search(r"_kernels?\(Kernels& kernels\) \{|\nEntries ", source):
            return self.operators
        named = {name.lower() for name in re.findall(r"Op::(\w+)", source)}
        own = [op for op in self.operators if op.replace("_", "").lower() in named]
        return own or self.operators

    def run_suite(self, suite: Path, plugin: Path, operators: list[str]) -> str | None:
        """The first of the operators to fail one of its tests, to crash, or to hang."""
        all_folders = sorted(suite.glob("operators/*/*"))
        if not all_folders:
            raise RuntimeError(f"{suite} has no tests under operators/")
        limits = ("prlimit", f"--cpu={HANG_SECONDS}", "--core=0")
        options = ("--impl", f"plugin:{plugin}", "--in-process", "--allow-skips", "-j1")
        folders_of: dict[str, list[Path]] = {}
        for op in operators:
            pattern = re.compile(rf"{op.lower()}(_\d.*|_const|_binary)?")
            folders_of[op] = [folder for folder in all_folders if pattern.fullmatch(folder.name)]
        # The convolutions have a folder for each kernel, and take longest.
        for op, folders in sorted(folders_of.items(), key=lambda entry: len(entry[1])):
            if not folders:
                continue
            tested = run(*limits, self.tosavec, "run", *folders, *options)
            # Within the process, a mutant that makes the standard library throw ends the run.
            is_its_fault = cannot_load(tested.stderr) or "std::" in tested.stderr
            if tested.returncode == CANNOT_TEST and not is_its_fault:
                raise RuntimeError(tested.stderr)
            if tested.returncode != 0:
                return op
        return None

    def fuzz(self, plugin: Path, operators: list[str], seconds: int) -> float | None:
        """The seconds to the first failure, from an empty corpus."""
        folder = self.work / "campaign"
        shutil.rmtree(folder, ignore_errors=True)
        subject = ("--a", f"plugin:{plugin}", "--op", ",".join(operators), *self.spec)
        folders = ("--corpus", folder / "corpus", "--findings", folder / "findings")
        search = ("--time", seconds, "--no-seeds", "--seed=1", "--first", "--reduce-time=0")
        options = ("--timeout=2", "--json", "-j1")
        campaign = run(self.tosavec, "fuzz", *subject, *folders, *search, *options)
        if cannot_load(campaign.stderr):
            return 0
        if not campaign.stdout:
            raise RuntimeError(campaign.stderr)
        first = json.loads(campaign.stdout).get("first_failure")
        return None if first is None else round(float(first["seconds"]), 1)


def cannot_load(errors: str) -> bool:
    """A mutant of the dispatch may fail as soon as its plugin is loaded."""
    return "this CPU has no SIMD target" in errors
