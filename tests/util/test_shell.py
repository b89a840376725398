import random

import pytest

from ai_context.conversations import commands
from ai_context.util import shell


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a 1 && b|c; d &\r\ne || (f)", [["a", "1"], ["b"], ["c"], ["d"], ["e"], ["f"]]),
        (
            """git commit -m 'a; b' -m "c \\" | d" # e""",
            [["git", "commit", "-m", "a; b", "-m", 'c " | d']],
        ),
        ("A=1 sudo -u me env B=2 uv run --with x pytest -q", [["pytest", "-q"]]),
        ("timeout 5 npx -y jest \\\n  a\\ b 2>&1 >out <in", [["jest", "a b"]]),
        (
            'echo "$(a "b c" | d)" `e`',
            [["a", "b c"], ["d"], ["e"], ["echo", '$(a "b c" | d)', "`e`"]],
        ),
        ("bash -lc 'a && b'", [["bash", "-lc", "a && b"], ["a"], ["b"]]),
        ("cat <<'EOF'\nrm it's\nEOF\nls", [["cat", "…"], ["ls"]]),
        ("cat <<< word\nls", [["cat"], ["ls"]]),
        ("if a; then git -C x push; fi", [["a"], ["git", "push"], []]),
        (r".\gradlew.bat C:\src", [[r".\gradlew.bat", r"C:\src"]]),
    ],
)
def test_a_line_is_read_as_a_shell_would(line, expected):
    assert [command.words for command in shell.read(line)] == expected


def test_what_stands_around_a_command_is_kept_apart():
    last = shell.read("cd a && X='1 2' sudo git -C b log > out 2>&1")[-1]
    assert (last.variables, last.folders, last.writes) == (["X=1 2"], ["a", "b"], ["out"])
    assert (last.wrappers[0], last.joint) == ("sudo", "&&")


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("cat > a <<A <<B\n1\nA\n2\nB\nls", "cat > a <<A <<B …\nls"),
        ("sh -c 'cat <<EOF\nnever closed", "sh -c 'cat <<EOF …"),
        ("Set-Content a @'\r\nbody\r\n'@ -Force", "Set-Content a … -Force"),
    ],
)
def test_a_here_document_loses_its_body_once(line, kept):
    assert shell.without_here_documents(line) == kept == shell.without_here_documents(kept)


def test_only_filters_at_the_end_are_left_out():
    line = "a | tail -1 && export $(cat .env | grep -v '^#' | xargs)"
    assert commands.without_filters(f"{line} 2>&1 | grep x | head") == line


def test_any_text_can_be_read():
    draw = random.Random(1)
    pieces = [*"\"'`\\()|&;<>#\n $", "$(", "<<A", "sudo ", "git -C ", "sh -c ", "a", "X="]
    lines = ["".join(draw.choices(pieces, k=20)) for _ in range(500)]
    for line in ["$(" * 2000, *lines]:
        assert all(0 <= command.start < command.end for command in shell.read(line))
