"""Measures how many faults the default suite and the fuzzer find.

Each mutant is a scratch copy of the executor and the rules with one random change, built as a
plugin, which the unchanged tosavec then tests as it would a user's implementation.

    python3 tests/mutants/mutants.py build build-mutants --count 110
"""

import argparse
import json
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from sites import PRELUDE, Site, shuffled_sites

ROOT = Path(__file__).resolve().parents[2]
FLAGS = (
    "-std=c++20 -w -fPIC -fvisibility=hidden -march=native "
    "-DHWY_COMPILE_ONLY_STATIC -ffp-contract=off -fno-strict-aliasing "
    "-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth"
)
LIBRARIES = "-lfmt -ltbb -lhwy -lflatbuffers"
FUZZ_SECONDS = 60
HANG_SECONDS = 20

Result = dict[str, Any]


def run(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = [str(argument) for argument in arguments]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


class Builder:
    """Links the build's own core library, and compiles only the executor and what is changed."""

    def __init__(self, build: Path, work: Path) -> None:
        self.core = build / "libtosavec_core.a"
        self.work = work
        self.copy = work / "tosavec"
        for folder in ("core", "executor", "examples"):
            shutil.copytree(ROOT / folder, self.copy / folder, dirs_exist_ok=True)
        (work / "prelude.h").write_text(PRELUDE)
        self.kernels = sorted(f"executor/{file.name}" for file in ROOT.glob("executor/*.cpp"))
        self.always = [*self.kernels, "examples/graph_plugin.cpp"]

    def compile(self, source: str, target: Path) -> bool:
        optimization = "-O0" if source.startswith("core") else "-O1"
        includes = ("-I", self.work, "-I", ROOT / "fuzz", "-include", self.work / "prelude.h")
        return (
            run(
                "clang++",
                *FLAGS.split(),
                optimization,
                *includes,
                "-c",
                self.copy / source,
                "-o",
                target,
            ).returncode
            == 0
        )

    def unchanged(self, source: str) -> Path:
        target = self.work / f"{Path(source).stem}.o"
        if not target.exists() and not self.compile(source, target):
            raise RuntimeError(f"{source} does not compile")
        return target

    def link(self, objects: list[Path], plugin: Path) -> None:
        options = ("-shared", "-Wl,--exclude-libs,ALL,-s", "-o", plugin)
        linked = run("clang++", *options, *objects, self.core, *LIBRARIES.split())
        if linked.returncode != 0:
            raise RuntimeError(linked.stderr)

    def includes(self, source: str, header: str) -> bool:
        direct = re.findall(r'#include "tosavec/(executor/[\w-]+\.h)"', (ROOT / source).read_text())
        return header in direct or any(self.includes(other, header) for other in direct)

    def build(self, site: Site, plugin: Path) -> str:
        """Returns "built", "same code" or "does not compile"."""
        changed = [s for s in self.kernels if self.includes(s, site.file)] or [site.file]
        objects = {source: self.unchanged(source) for source in (*self.always, *changed)}
        original = (ROOT / site.file).read_text()
        (self.copy / site.file).write_text(site.apply(original))
        differs = False
        try:
            for source in changed:
                target = self.work / f"{Path(source).stem}.mutant.o"
                if not self.compile(source, target):
                    return "does not compile"
                differs |= target.read_bytes() != objects[source].read_bytes()
                objects[source] = target
        finally:
            (self.copy / site.file).write_text(original)
        self.link(list(objects.values()), plugin)
        return "built" if differs else "same code"


class Tester:
    def __init__(self, build: Path, work: Path) -> None:
        self.tosavec = build / "tosavec"
        self.work = work
        run(self.tosavec, "gen", "-j1", "-o", work / "suite").check_returncode()
        self.operators = run(self.tosavec, "list", "ops").stdout.split()

    def operators_of(self, site: Site) -> list[str]:
        """Those that the file names, if it is about certain operators; otherwise all."""
        source = (ROOT / site.file).read_text()
        named = {name.lower() for name in re.findall(r"Op::(\w+)", source)}
        own = [op for op in self.operators if op.replace("_", "").lower() in named]
        return (
            own
            if re.search(r"_kernels?\(Kernels& kernels\) \{|\nEntries ", source)
            else self.operators
        )

    def run_suite(self, plugin: Path, operators: list[str]) -> str | None:
        """The first of the operators to fail one of its tests, to crash, or to hang."""
        for op in operators:
            pattern = re.compile(rf"{op.lower()}(_\d.*|_const|_binary)?")
            folders = [
                f for f in self.work.glob("suite/operators/*/*") if pattern.fullmatch(f.name)
            ]
            command = (
                self.tosavec,
                "run",
                *folders,
                "--impl",
                f"plugin:{plugin}",
                "--in-process",
                "-j1",
            )
            if run("prlimit", f"--cpu={HANG_SECONDS}", "--core=0", *command).returncode != 0:
                return op
        return None

    def fuzz(self, plugin: Path, operators: list[str], seconds: int) -> float | None:
        """The seconds to the first failure, from an empty corpus."""
        folder = self.work / "campaign"
        shutil.rmtree(folder, ignore_errors=True)
        campaign = run(
            *(
                self.tosavec,
                "fuzz",
                "--a",
                f"plugin:{plugin}",
                "--op",
                ",".join(operators),
                "--time",
                seconds,
            ),
            *(
                "--corpus",
                folder / "corpus",
                "--findings",
                folder / "findings",
                "--no-seeds",
                "--seed=1",
            ),
            *("--first", "--reduce-time=0", "--timeout=2", "--json", "-j1"),
        )
        # A mutant that cannot even be loaded.
        if "this CPU has no SIMD target" in campaign.stderr:
            return 0
        if not campaign.stdout:
            raise RuntimeError(campaign.stderr)
        first = json.loads(campaign.stdout).get("first_failure")
        return None if first is None else round(float(first["seconds"]), 1)


def equivalents() -> dict[str, str]:
    """Each paragraph of the file is the names of some mutants, then why they change nothing."""
    text = Path(__file__).with_name("equivalent.txt").read_text()
    paragraphs = [
        part.strip().split("\n") for part in text.split("\n\n") if not part.startswith("#")
    ]
    return {name: lines[-1] for lines in paragraphs for name in lines[:-1]}


def summarize(results: dict[str, Result]) -> None:
    explained = equivalents()
    counts: Counter[str] = Counter()
    times: list[float] = []
    for name, result in results.items():
        caught = result.get("suite") is not None or result.get("fuzzer") is not None
        if result["state"] != "built" or (name in explained and not caught):
            counts["equivalent" if result["state"] == "built" else result["state"]] += 1
            continue
        counts["not equivalent"] += 1
        for judge in ("suite", "fuzzer"):
            counts[f"caught by the {judge}"] += result.get(judge) is not None
            if result.get(judge) is None:
                print(f"survives the {judge}: {name}")
        times += [result["fuzzer"]] if result.get("fuzzer") is not None else []
    print(dict(counts))
    if times:
        print(f"seconds of fuzzing: median {sorted(times)[len(times) // 2]}, most {max(times)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("work", type=Path, help="a run resumes from its results.json")
    parser.add_argument("--count", type=int, default=110, help="mutants that compile to other code")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-fuzzing", action="store_true", help="only the suite, for now")
    parser.add_argument(
        "--equivalent-seconds",
        type=int,
        default=FUZZ_SECONDS,
        help="for a mutant in equivalent.txt",
    )
    options = parser.parse_args()
    work: Path = options.work.resolve()
    record = work / "results.json"
    results: dict[str, Result] = json.loads(record.read_text()) if record.exists() else {}
    builder = Builder(options.build, work)
    tester = Tester(options.build, work)
    if not results:
        builder.link(
            [builder.unchanged(source) for source in builder.always], work / "unchanged.so"
        )
        if failing := tester.run_suite(work / "unchanged.so", tester.operators):
            raise RuntimeError(f"the unchanged code fails {failing}")

    built = 0
    for number, site in enumerate(shuffled_sites(ROOT, options.seed)):
        if built == options.count:
            break
        if site.name not in results:
            plugin = work / f"mutant-{number}.so"
            results[site.name] = {
                "kind": site.kind,
                "plugin": plugin.name,
                "state": builder.build(site, plugin),
            }
        result = results[site.name]
        built += result["state"] == "built"
        if result["state"] == "built" and "suite" not in result:
            result["suite"] = tester.run_suite(work / result["plugin"], tester.operators_of(site))
        if result["state"] == "built" and "fuzzer" not in result and not options.no_fuzzing:
            explained = site.name in equivalents() and not result["suite"]
            operators = [result["suite"]] if result["suite"] else tester.operators_of(site)
            seconds = options.equivalent_seconds if explained else FUZZ_SECONDS
            result["fuzzer"] = tester.fuzz(work / result["plugin"], operators, seconds)
        record.write_text(json.dumps(results, indent=1, ensure_ascii=False))
    summarize(results)


if __name__ == "__main__":
    main()
