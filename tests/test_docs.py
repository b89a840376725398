import re
import shlex

import pytest

from tests import reference
from tests.support import CHECKOUT, HAS_GIT, python, read, run

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text("utf-8"))


def test_the_command_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.text(), "run python -m tests.reference"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_examples_run(page, home):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", read(page)):
        assert (page.parent / target).exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}" in read(page.parent / target).lower()
    if page.name == "machines.md" and not HAS_GIT:
        pytest.skip("its examples need git")
    (home / ".claude").mkdir()
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("ai-context "):
            run(*shlex.split(line, comments=True)[1:], cwd=home)
    for code in blocks(page, "python"):
        assert python(code).wait() == 0
