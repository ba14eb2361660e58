"""Compares the operator table with a tosa.xml of 1.0 or 1.1, and prints each difference.

    python3 tools/compare_specification.py tosa.xml
    python3 tools/compare_specification.py tosa.xml --pin

The status is 1 if tests/pinned/specification-differences.txt does not explain them all. The table
is known by the pinned facts, which tests/core/specification_test.cpp holds it to. --pin renews
those from the file, and that test then says what the table lacks.
"""

import argparse
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from xml.etree.ElementTree import Element, parse

PINNED = Path(__file__).resolve().parent.parent / "tests" / "pinned"
LEGEND = """\
# Facts of TOSA {version}, counted from Arm's tosa.xml by compare_specification.py. Do not edit.
#   OPERATOR inputs|outputs NAME:FORM...  FORM is a range of ranks, scalar, shape or list;
#                                         ! marks a compile-time constant tensor
#   OPERATOR attributes NAME...           NAME:N is a list of N numbers
#   OPERATOR row INPUTS > OUTPUTS [acc TYPE] needs PROFILES, then EXTENSIONS"""

LIMITS = "rank kernel stride scale log2_size nesting tensor_list_size shape_len".split()
BLOCK = "bs32_fp8ue8m0_"
BLOCK_VALUES = "fp8e4m3 fp8e5m2 fp6e3m2 fp6e2m3 fp4e2m1 mxint8".split()
EXTENSION_TYPES = "i4 i16 i64 bf16 fp8e4m3 fp8e5m2".split()

Row = dict[str, str]


def form(argument: Element) -> str:
    if argument.get("type") == "shape_t":
        return "shape"
    if argument.attrib["type"].endswith("_list_t"):
        return "list"
    constant = "" if argument.find("ctc") is None else "!"
    if argument.get("shape") == "[1]":
        return "scalar" + constant
    [rank] = argument.findall("rank")
    most = "" if rank.attrib["max"].startswith("MAX_RANK") else rank.attrib["max"]
    return f"{rank.attrib['min']}..{most}{constant}"


def attribute(argument: Element) -> str:
    length = argument.attrib["shape"].strip("[]")
    return argument.attrib["name"] + (f":{length}" if length.isdigit() else "")


def short_name(type_name: str) -> str:
    name = type_name.removesuffix("_t")
    for long, short in (("bool", "b"), ("mxint8", "mi8"), ("fp", "f"), ("_", "-")):
        name = name.replace(long, short)
    return name


def members(type_set: Element) -> list[str]:
    blocks = " ".join(f"{BLOCK}{value}_t" for value in BLOCK_VALUES)
    return type_set.attrib["values"].replace(f"{BLOCK}set_t", blocks).split()


def rows(support: Element) -> Iterator[Row]:
    """Each choice of types that the entry allows, by column."""
    sets = {own.attrib["name"]: members(own) for own in support.iter("type_set")}
    binds = [own.attrib for own in support.iter("type_bind")]
    free = [bind for bind in binds if set(bind) == {"type", "set"}]
    for choice in product(*(sets[bind["set"]] for bind in free)):
        row = {key: name for key, name in support.attrib.items() if key.endswith("_t")}
        row.update((bind["type"], name) for bind, name in zip(free, choice, strict=True))
        for bind in binds:
            if "same_as" in bind:
                row[bind["type"]] = row[bind["same_as"]]
            elif "access_elem_type" in bind:
                name = row[bind["access_elem_type"]]
                row[bind["type"]] = "fp32_t" if name.startswith(BLOCK) else name
        yield row


def types(arguments: list[Element], row: Row) -> list[str]:
    """Those of the tensors. An element type names a column of the row, or else is fixed."""
    names = [argument.attrib["tensor-element-type"] for argument in arguments]
    # RESCALE's multiplier has no column: its type follows from an attribute.
    return [short_name(row.get(name, name)) for name in names if name not in ("-", "mul_t")]


def extensions_of(type_name: str) -> set[str]:
    name = type_name.removesuffix("_t")
    if name.startswith(BLOCK):
        return {"EXT-MX-COMMON", "EXT-MX-" + name.removeprefix(BLOCK).removeprefix("mx").upper()}
    return {"EXT-" + name.upper().replace("I", "INT")} if name in EXTENSION_TYPES else set()


def needs(support: Element, row: Row, profiles_of: dict[str, set[str]]) -> set[str]:
    """Where a row names only extensions, its profiles are those that they all may extend."""
    named = {name for entry in support.iter("op_profile") for name in entry.attrib.values()}
    if "DEDUCE-EXT" in named:
        named = named.union(*map(extensions_of, row.values())) - {"DEDUCE-EXT"}
    if named <= set(profiles_of):
        named |= {"PRO-INT", "PRO-FP"}.intersection(*(profiles_of[name] for name in named))
    return named


def operator_facts(operator: Element, profiles_of: dict[str, set[str]]) -> Iterator[list[str]]:
    inputs, outputs, attributes = (
        operator.findall(f"arguments/argument[@category='{category}']")
        for category in ("input", "output", "attribute")
    )
    for word, operands in (("inputs", inputs), ("outputs", outputs)):
        yield [word, *(f"{operand.get('name')}:{form(operand)}" for operand in operands)]
    yield ["attributes", *map(attribute, attributes)]
    # One choice of types may stand in several entries, once for each profile.
    needs_of: dict[tuple[str, ...], set[str]] = {}
    for support in operator.iter("typesupport"):
        for row in rows(support):
            words = [*types(inputs, row), ">", *types(outputs, row)]
            if any(argument.get("name") == "acc_type" for argument in attributes):
                words += ["acc", short_name(row["acc_t"])]
            needs_of.setdefault(tuple(words), set()).update(needs(support, row, profiles_of))
    for choice, names in needs_of.items():
        ordered = sorted(names, key=lambda name: (name in profiles_of, name))
        yield ["row", *choice, "needs", *map(str.lower, ordered)]


def facts(root: Element) -> Iterator[str]:
    for level in root.iter("level"):
        limits = (level.get(f"max_{limit}") for limit in LIMITS)
        yield " ".join(["level", level.attrib["name"], *filter(None, limits)])
    profiles_of = {
        extension.attrib["name"]: {str(entry.text) for entry in extension.iter("profile_supported")}
        for extension in root.iter("profile_extension")
    }
    for operator in root.iter("operator"):
        for words in operator_facts(operator, profiles_of):
            yield " ".join([str(operator.findtext("name")), *words])


def explained(pinned: set[str], release: str) -> dict[str, str]:
    """The reason for each "- FACT" that the table leaves out, and each "+ FACT" that it adds."""
    reasons = {}
    for section in (PINNED / "specification-differences.txt").read_text().split("\n\n")[1:]:
        reason, *changes = section.strip().split("\n")
        if reason.startswith("# In ") and not reason.startswith(f"# In {release}:"):
            continue
        for change in changes:
            starting = (fact for fact in pinned if fact.startswith(change[2:-1]))
            for line in (f"- {fact}" for fact in starting) if change.endswith("*") else [change]:
                reasons[line] = reason
    return reasons


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("xml", type=Path)
    parser.add_argument("--pin", action="store_true", help="renew the pinned facts from the file")
    arguments = parser.parse_args()
    root = parse(arguments.xml).getroot()
    [version] = (entry.attrib for entry in root.findall("version"))
    release = "{major}.{minor}".format(**version)
    file = PINNED / f"specification-{release}.txt"
    if arguments.pin:
        legend = LEGEND.format(version=f"{release}.{version['patch']}")
        file.write_text("\n".join([legend, *facts(root), ""]))
    pinned = {line for line in file.read_text().splitlines() if not line.startswith("#")}
    reasons = explained(pinned, release)
    table = {fact for fact in pinned if f"- {fact}" not in reasons}
    table |= {change[2:] for change in reasons if change.startswith("+")}
    given = set(facts(root))
    unexplained = "# NOT EXPLAINED"
    groups: dict[str, list[str]] = {}
    for fact in sorted(given ^ table):
        change = f"- {fact}" if fact in given else f"+ {fact}"
        groups.setdefault(reasons.get(change, unexplained), []).append(change)
    print("# - only the specification, + only the table")
    for reason in sorted(groups, key=unexplained.__eq__):
        print("", reason, *groups[reason], sep="\n")
    return int(unexplained in groups)


if __name__ == "__main__":
    sys.exit(main())
