import re

import pytest

from tests.support import run


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_every_long_spelling_of_a_flag_is_offered(shell):
    script = run("completion", shell).stdout
    offers = re.search(r"(?<!journal)/search:\*\W+(.*)", script)[1]
    assert {"--ranked", "--help"} <= set(re.findall(r"--[\w-]+", offers))
