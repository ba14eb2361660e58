"""Measures how many faults the default suite and the fuzzer find.

Each mutant is a scratch copy of the executor and the rules with one random change, built as a
plugin, which the unchanged tosavec then tests as it would a user's implementation.

    python3 tools/mutants/mutants.py build build-mutants --count 50 --seed 3
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

from building import Builder
from catching import Tester
from sites import Site, all_sites, shuffled, sites_since

Result = dict[str, Any]
# Their mutants are drawn by judge_mutants.py.
JUDGE_FOLDERS = ("harness/", "oracles/")


def equivalents() -> set[str]:
    """Each paragraph of the file is the names of some mutants, then why they change nothing."""
    text = Path(__file__).with_name("equivalent.txt").read_text()
    paragraphs = [part for part in text.split("\n\n") if not part.startswith("#")]
    return {name for paragraph in paragraphs for name in paragraph.strip().split("\n")[:-1]}


def summarize(results: dict[str, Result], judges: list[str]) -> None:
    """A judge is a key of each result: "suite", "fuzzer", or a further suite's."""
    explained = equivalents()
    counts: Counter[str] = Counter()
    times: list[float] = []
    for name, result in results.items():
        catchers = [judge for judge in judges if result.get(judge) is not None]
        if result["state"] != "built":
            counts[result["state"]] += 1
            continue
        if name in explained and not catchers:
            counts["equivalent"] += 1
            continue
        counts["not equivalent"] += 1
        for judge in judges:
            counts[f"caught by the {judge}"] += judge in catchers
            if judge not in catchers:
                print(f"survives the {judge}: {name}")
        if "fuzzer" in catchers:
            times.append(result["fuzzer"])
    print(dict(counts))
    if times:
        print(f"seconds of fuzzing: median {sorted(times)[len(times) // 2]}, most {max(times)}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument(
        "work", type=Path, help="a run resumes from it, so take a new one when the sources change"
    )
    parser.add_argument("--count", type=int, default=50, help="mutants that compile to other code")
    parser.add_argument(
        "--seed", type=int, default=2, help="the spaces were widened for the survivors of seed 1"
    )
    parser.add_argument(
        "--suite",
        type=Path,
        action="append",
        default=[],
        metavar="FOLDER",
        help="a further suite, whose catches are recorded apart; may be repeated",
    )
    parser.add_argument("--since", metavar="COMMIT", help="only in the lines added after it")
    parser.add_argument("--spec", default="1.0", help="the version of the suite and the campaigns")
    parser.add_argument("--no-fuzzing", action="store_true", help="only the suites, for now")
    parser.add_argument("--seconds", type=int, default=60, help="of fuzzing, for each mutant")
    parser.add_argument("--equivalent-seconds", type=int, help="for a mutant in equivalent.txt")
    return parser.parse_args()


def fuzz(tester: Tester, site: Site, result: Result, options: argparse.Namespace) -> float | None:
    """Fuzzes the operator that the default suite caught, or else all that the site may touch."""
    plugin = tester.work / result["plugin"]
    if result["suite"]:
        return tester.fuzz(plugin, [result["suite"]], options.seconds)
    seconds = options.seconds
    if site.name in equivalents() and options.equivalent_seconds is not None:
        seconds = options.equivalent_seconds
    return tester.fuzz(plugin, tester.operators_of(site), seconds)


def main() -> None:
    options = parse_options()
    sites = all_sites()
    for name in sorted(equivalents() - {site.name for site in sites}):
        if not name.startswith(JUDGE_FOLDERS):
            print(f"equivalent.txt names a line that has changed: {name}")
    if options.since:
        sites = sites_since(options.since)
    work: Path = options.work.resolve()
    record = work / "results.json"
    earlier: dict[str, Result] = json.loads(record.read_text()) if record.exists() else {}
    builder = Builder(options.build, work)
    tester = Tester(options.build, work, options.spec)
    suites = {"suite": tester.default_suite}
    suites |= {f"suite {folder}": folder for folder in options.suite}

    # A suite that the unchanged code fails would seem to catch every mutant.
    builder.build_unchanged(work / "unchanged.so")
    for judge, suite in suites.items():
        if any(judge in result for result in earlier.values()):
            continue
        if failing := tester.run_suite(suite, work / "unchanged.so", tester.operators):
            raise RuntimeError(f"the unchanged code fails {failing} in {suite}")

    drawn: dict[str, Result] = {}
    for number, site in enumerate(shuffled(sites, options.seed)):
        if sum(result["state"] == "built" for result in drawn.values()) == options.count:
            break
        if site.name not in earlier:
            plugin = work / f"mutant-{options.seed}-{number}.so"
            state = builder.build(site, plugin)
            earlier[site.name] = {"kind": site.kind, "plugin": plugin.name, "state": state}
        result = drawn[site.name] = earlier[site.name]
        if result["state"] == "built":
            operators = tester.operators_of(site)
            for judge, suite in suites.items():
                if judge not in result:
                    result[judge] = tester.run_suite(suite, work / result["plugin"], operators)
            if "fuzzer" not in result and not options.no_fuzzing:
                result["fuzzer"] = fuzz(tester, site, result, options)
        record.write_text(json.dumps(earlier, indent=1, ensure_ascii=False))
    summarize(drawn, [*suites] if options.no_fuzzing else [*suites, "fuzzer"])


if __name__ == "__main__":
    main()
