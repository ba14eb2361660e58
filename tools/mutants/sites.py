"""The mechanical changes that can be made to the kernels and the rules."""

import random
import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ("executor/**/*.cpp", "executor/**/*-inl.h", "core/operators/**/*.cpp")

# Compiled into each mutant, to stand for a clamp that has been dropped.
PRELUDE = "#define FIRST_OF(first, ...) (first)\n"


def swaps(*pairs: tuple[str, str]) -> tuple[str, Callable[[str], str]]:
    other = dict(pairs) | {b: a for a, b in pairs}
    return "|".join(map(re.escape, other)), other.__getitem__


KINDS: dict[str, tuple[str, Callable[[str], str]]] = {
    "comparison": swaps(
        (" < ", " <= "),
        (" > ", " >= "),
        (" == ", " != "),
        ("hn::Lt(", "hn::Gt("),
        ("hn::Eq(", "hn::Ne("),
    ),
    "sign": swaps((" + ", " - "), (" += ", " -= "), ("hn::Add(", "hn::Sub(")),
    # Not the number of an operand or an axis, which any test would notice.
    "constant": (
        r"(?<![\w.\[{(])(0x[0-9A-F]+|\d+)(?![\w.])",
        lambda number: str(int(number, 0) + 1),
    ),
    "bound": swaps(
        ("std::min", "std::max"),
        ("hn::Min(", "hn::Max("),
        (".min", ".max"),
        ("any_below", "any_above"),
    ),
    "dropped clamp": (
        r"(?:hn::(?:Clamp|Min|Max)|std::(?:clamp|min|max)(?:<int64_t>)?)\(",
        lambda _: "FIRST_OF(",
    ),
}


@dataclass(frozen=True)
class Site:
    file: str
    line: int
    column: int
    kind: str
    old: str
    new: str
    text: str

    @property
    def name(self) -> str:
        """It survives edits elsewhere in the file."""
        marked = self.text[: self.column] + f"«{self.old.strip()} → {self.new.strip()}»"
        return f"{self.file}: {(marked + self.text[self.column + len(self.old) :]).strip()}"

    def apply(self, source: str) -> str:
        lines = source.split("\n")
        lines[self.line] = (
            self.text[: self.column] + self.new + self.text[self.column + len(self.old) :]
        )
        return "\n".join(lines)


def sites_in(file: Path) -> Iterator[Site]:
    for number, text in enumerate(file.read_text().split("\n")):
        # How work is split among threads cannot change a result.
        if text.startswith("#") or re.search("kGrain|PerThread|thread_limit", text):
            continue
        code = re.sub(r'//.*|"[^"]*"', lambda match: "\0" * len(match[0]), text)
        for kind, (pattern, change) in KINDS.items():
            for match in re.finditer(pattern, code):
                name = str(file.relative_to(ROOT))
                yield Site(name, number, match.start(), kind, match[0], change(match[0]), text)


def all_sites() -> list[Site]:
    files = sorted(file for pattern in SOURCES for file in ROOT.glob(pattern))
    return [site for file in files for site in sites_in(file)]


def added_lines(file: str, commit: str) -> set[int]:
    """Counted from 0."""
    command = ("git", "-C", str(ROOT), "diff", "--unified=0", commit, "--", file)
    changes = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    hunks = re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))?", changes, re.MULTILINE)
    return {int(first) - 1 + i for first, count in hunks for i in range(int(count or 1))}


def sites_since(commit: str) -> list[Site]:
    sites = all_sites()
    added = {file: added_lines(file, commit) for file in {site.file for site in sites}}
    return [site for site in sites if site.line in added[site.file]]


def shuffled(sites: list[Site], seed: int) -> list[Site]:
    """Each site is as likely to come early as any other, and keeps its place if others change."""

    def place(site: Site) -> float:
        return random.Random(f"{seed} {site.name}").random()

    return sorted(sites, key=place)
