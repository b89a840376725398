"""A stop, in the real clients."""

import pytest

from tests.interop.conftest import CLIENTS
from tests.interop.test_clients import enable

pytestmark = pytest.mark.interop


@pytest.mark.parametrize("client", CLIENTS)
def test_a_call_is_denied_once_and_the_model_is_told_why(machine, client):
    enable(machine, client)
    machine.shell("ai-context remember 'Ledgers are frozen' --stop mkdir")
    machine.shell("ai-context remember 'Check before touching' --stop touch --unless uname")
    lines = ["mkdir denied", "mkdir repeated", "uname", "touch checked"]
    result = machine.ask(
        client, "hello", script=[{"shell": line} for line in lines], may_run_anything=True
    )
    made = {path.name for path in machine.shop.iterdir()} & {"denied", "repeated", "checked"}
    assert made == {"repeated", "checked"}
    reason = result.model_text.partition("ai-context stopped this call")[2][:300]
    assert "Ledgers are frozen" in reason and "a repeat will pass" in reason
