"""Builds the executor and the rules, changed or not, as a plugin."""

import re
import shutil
import subprocess
from pathlib import Path

from sites import PRELUDE, ROOT, Site

FLAGS = (
    "-std=c++20 -w -fPIC -fvisibility=hidden -march=native "
    "-DHWY_COMPILE_ONLY_STATIC -ffp-contract=off -fno-strict-aliasing "
    "-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth"
)
LIBRARIES = "-lfmt -ltbb -lhwy -lflatbuffers"


def run(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = [str(argument) for argument in arguments]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


def includes(source: str, header: str) -> bool:
    """Whether a file includes one of the executor's headers, by itself or through others."""
    direct = re.findall(r'#include "tosavec/(executor/[\w/-]+\.h)"', (ROOT / source).read_text())
    return header in direct or any(includes(other, header) for other in direct)


class Builder:
    """Links the build's own core library, and compiles only the executor and what is changed."""

    def __init__(self, build: Path, work: Path) -> None:
        self.core = build / "libtosavec_core.a"
        self.work = work
        self.copy = work / "tosavec"
        for folder in ("core", "executor", "examples"):
            shutil.copytree(ROOT / folder, self.copy / folder, dirs_exist_ok=True)
        (work / "prelude.h").write_text(PRELUDE)
        kernels = sorted(str(file.relative_to(ROOT)) for file in ROOT.glob("executor/**/*.cpp"))
        self.always = [*kernels, "examples/graph_plugin.cpp"]

    def object_of(self, source: str, suffix: str) -> Path:
        target = self.work / "objects" / Path(source).with_suffix(suffix)
        target.parent.mkdir(parents=True, exist_ok=True)
        return target

    def compile(self, source: str, target: Path) -> subprocess.CompletedProcess[str]:
        optimization = "-O0" if source.startswith("core") else "-O1"
        headers = ("-I", self.work, "-I", ROOT / "include", "-include", self.work / "prelude.h")
        files = ("-c", self.copy / source, "-o", target)
        return run("clang++", *FLAGS.split(), optimization, *headers, *files)

    def unchanged(self, source: str) -> Path:
        target = self.object_of(source, ".o")
        if not target.exists():
            compiled = self.compile(source, target)
            if compiled.returncode != 0:
                raise RuntimeError(compiled.stderr)
        return target

    def link(self, objects: list[Path], plugin: Path) -> None:
        options = ("-shared", "-Wl,--exclude-libs,ALL,-s", "-o", plugin)
        linked = run("clang++", *options, *objects, self.core, *LIBRARIES.split())
        if linked.returncode != 0:
            raise RuntimeError(linked.stderr)

    def build_unchanged(self, plugin: Path) -> None:
        self.link([self.unchanged(source) for source in self.always], plugin)

    def sources_changed_by(self, site: Site) -> list[str]:
        if site.file.endswith(".cpp"):
            return [site.file]
        users = [source for source in self.always if includes(source, site.file)]
        if not users:
            raise RuntimeError(f"nothing includes {site.file}")
        return users

    def build(self, site: Site, plugin: Path) -> str:
        """Returns "built", "same code" or "does not compile"."""
        changed = self.sources_changed_by(site)
        objects = {source: self.unchanged(source) for source in (*self.always, *changed)}
        original = (ROOT / site.file).read_text()
        (self.copy / site.file).write_text(site.apply(original))
        differs = False
        try:
            for source in changed:
                target = self.object_of(source, ".mutant.o")
                if self.compile(source, target).returncode != 0:
                    return "does not compile"
                differs |= target.read_bytes() != objects[source].read_bytes()
                objects[source] = target
        finally:
            (self.copy / site.file).write_text(original)
        self.link(list(objects.values()), plugin)
        return "built" if differs else "same code"
