import pytest

from ai_context.capture.requests import requests_in

RULE = "From now on, run the linter before each commit."


def asked(prompt):
    return [request.text for request in requests_in(prompt, ["nb!"])]


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ("Fix it. Remember that staging is in Oslo.", "staging is in Oslo."),
        ("Staging is in Oslo. Remember that.", "Staging is in Oslo."),
        ("Remember this. Staging is in Oslo.", "Staging is in Oslo."),
        ("PLEASE REMEMBER: staging is in Oslo", "staging is in Oslo"),
        ("Remember this:\r\n\r\n- staging is in Oslo\r\n\r\nNow fix it all", "staging is in Oslo"),
        ("请记住：测试环境在上海", "测试环境在上海"),
        ("NB! the VPN is down at noon", "the VPN is down at noon"),
        ("here is the log:\nERROR a\n\nRemember that staging needs VPN.", "staging needs VPN."),
        ("Remember that we ship from stable, not main,", "we ship from stable, not main"),
        ("From now on:\n1. use black\n2. use isort\nFix it", "From now on: use black; use isort"),
        ("From now on run this:\n```sh\nmake check\n```", "From now on run this: `make check`"),
        ("From now on, if it fails,\nAsk me.", "From now on, if it fails, Ask me"),
    ],
)
def test_a_request_is_kept_whole(prompt, text):
    assert asked(prompt) == [text]


@pytest.mark.parametrize(
    "prompt",
    [
        RULE,
        "use tabs from now on",
        "Going forward, we squash all merges.",
        "以后提交前先跑测试",
        "Remember to run the linter before every commit.",
    ],
)
def test_a_rule_keeps_the_words_that_make_it_one(prompt):
    assert asked(prompt) == [prompt]


@pytest.mark.parametrize(
    "prompt",
    [
        f"```\n{RULE}\n```\nwhat is this?",
        f"Here is the mail they sent:\n{RULE}",
        f"> {RULE}",
        f'The README says "{RULE}"',
        f"2026-01-02 10:00:00 WARN {RULE}",
        "Do you remember that we use tabs?",
        "Should we use tabs from now on",
        "From now on, do it that way.",
        "From now on, follow these steps:",
        "Use tabs, not spaces.",
        "Add a remember me checkbox to the login page",
        "Remember the last tab that was open",
        "and remember to close the file",
        "Remember that for now the tests are skipped",
        "Memory usage is too high: the importer holds every row.",
        "Do not load it into memory: the file has ten million rows",
        "The form has to remember the choice: it resets on each reload",
        "登录页加一个记住密码的选项",
        "以后再说这个问题",
    ],
)
def test_what_is_pasted_asked_or_only_mentions_memory_asks_for_nothing(prompt):
    assert asked(prompt) == []
