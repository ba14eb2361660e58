import json
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/sign-off.md"])
def test_the_commands_of_a_page_work(page):
    """Blocks marked `bash` build tosavec or fetch Arm's tools, and are not run."""
    text = (ROOT / page).read_text()
    for name, source in re.findall(r"`([\w.]+)`:\n\n```c\n(.*?)```", text, re.DOTALL):
        Path(name).write_text(source)
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    script = re.sub(r"# exit status (\d)", r"&& exit 99 || [ $? = \1 ]", script)
    assert "tosavec " in script
    subprocess.run(["bash", "-exc", script], check=True)


def test_every_link_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                anchors = [
                    re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings
                ]
                assert anchor in anchors, f"{page.name}: {file}#{anchor}"


def test_reports_follow_the_schema():
    schema = json.loads((ROOT / "docs/report.schema.json").read_text())
    subprocess.run("tosavec gen --op ADD,EXP --size smoke -o suite".split(), check=True)
    subprocess.run("tosavec run suite -o out".split(), check=True)
    wrong = next(Path("out").glob("**/add_*_i32*/result-0.npy"))
    wrong.write_bytes(wrong.read_bytes()[:-1] + b"?")
    Path("known.txt").write_text("exp_* # an erratum")
    for arguments in [
        ["run", "suite", "--layers", "--shard", "1/2"],
        ["verify", "suite", "--results", "out"],
        ["sweep", "--op", "EXP,ADD", "--size", "smoke"],
        ["diff", "suite", "--a", "cmd:sh -c 'exit 9'", "--known-failures", "known.txt"],
        ["diff", "suite", "--a", "cmd:sh -c 'exit 2'", "--profile", "int"],
    ]:
        run = subprocess.run(["tosavec", *arguments, "--json"], stdout=subprocess.PIPE)
        jsonschema.validate(json.loads(run.stdout), schema)
