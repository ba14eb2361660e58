"""Prints the facts of the specification's tosa.xml that the operator table must agree with.

    python3 tests/pinned/specification.py tosa.xml > tests/pinned/specification.txt

tests/specification_test.cpp prints the table in the same form, and compares.
"""

import sys
from xml.etree.ElementTree import Element, parse

LEGEND = """\
# Facts of TOSA {version}, counted from Arm's tosa.xml by specification.py. Do not edit.
#   OPERATOR inputs|outputs NAME:FORM...  FORM is a range of ranks, scalar, shape or list;
#                                         ! marks a compile-time constant tensor
#   OPERATOR attributes NAME...           NAME:N is a list of N numbers
#   OPERATOR row INPUTS > OUTPUTS [acc TYPE] needs PROFILES, then EXTENSIONS"""

SHORT_NAMES = {"bool": "b", "fp16": "f16", "fp32": "f32", "fp8e4m3": "f8e4m3", "fp8e5m2": "f8e5m2"}
LIMITS = "rank kernel stride scale log2_size nesting tensor_list_size".split()


def form(argument: Element) -> str:
    if argument.get("type") == "shape_t":
        return "shape"
    if argument.get("type") == "tensor_list_t":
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
    return SHORT_NAMES.get(name, name)


def types(arguments: list[Element], row: Element) -> list[str]:
    """Those of the tensors. An element type names a column of the row, or else is fixed."""
    names = [argument.attrib["tensor-element-type"] for argument in arguments]
    # RESCALE's multiplier has no column: its type follows from an attribute.
    return [short_name(row.get(name, name)) for name in names if name not in ("-", "mul_t")]


def needs(row: Element, profiles_of: dict[str, set[str]]) -> list[str]:
    """Where a row names only extensions, its profiles are those that they all may extend."""
    named = {name for entry in row.iter("op_profile") for name in entry.attrib.values()}
    extensions = {name for name in named if name in profiles_of}
    profiles = named - extensions or set.intersection(*(profiles_of[name] for name in extensions))
    return [name.lower() for name in sorted(profiles) + sorted(extensions)]


def print_operator(operator: Element, profiles_of: dict[str, set[str]]) -> None:
    name = operator.findtext("name")
    inputs, outputs, attributes = (
        operator.findall(f"arguments/argument[@category='{category}']")
        for category in ("input", "output", "attribute")
    )
    for word, operands in (("inputs", inputs), ("outputs", outputs)):
        print(name, word, *(f"{operand.get('name')}:{form(operand)}" for operand in operands))
    print(name, "attributes", *map(attribute, attributes))
    for row in operator.iter("typesupport"):
        words = [*types(inputs, row), ">", *types(outputs, row)]
        if any(argument.get("name") == "acc_type" for argument in attributes):
            words += ["acc", short_name(row.attrib["acc_t"])]
        print(name, "row", *words, "needs", *needs(row, profiles_of))


def main() -> None:
    root = parse(sys.argv[1]).getroot()
    [version] = root.findall("version")
    print(LEGEND.format(version="{major}.{minor}.{patch}".format(**version.attrib)))
    for level in root.iter("level"):
        print("level", level.get("name"), *(level.get(f"max_{limit}") for limit in LIMITS))
    profiles_of = {
        extension.attrib["name"]: {str(entry.text) for entry in extension.iter("profile_supported")}
        for extension in root.iter("profile_extension")
    }
    for operator in root.iter("operator"):
        print_operator(operator, profiles_of)


if __name__ == "__main__":
    main()
