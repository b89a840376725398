import sys

import pytest

from ai_context import HubError
from tests.support import tree, write


@pytest.mark.parametrize("environment", ["cache/archive-v0/a1", "cache/a1"])
def test_a_path_in_a_cache_goes_into_no_settings(hub, home, monkeypatch, environment):
    write(home / environment / "CACHEDIR.TAG", "")
    monkeypatch.setattr(sys, "prefix", str(home / environment))
    hub.tools.enable(["claude"], snapshot=False)
    write(home / "cache/CACHEDIR.TAG", "")
    before = tree(home)
    with pytest.raises(HubError, match="uv tool install"):
        hub.tools.enable(["codex"])
    with pytest.raises(HubError, match="uv tool install"):
        hub.upkeep.schedule("ours", 5, apply=False)
    assert tree(home) == before
    hub.tools.disable(["claude"])
    assert not (home / ".claude/settings.json").exists()
