"""The manual page and shell completion, which come from the table of commands."""

import re
import subprocess

import pytest


def test_manual_has_every_command_of_the_help(frtune):
    commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", frtune("--help").stdout, re.MULTILINE)
    manual = frtune("manual").stdout
    assert "report" in commands
    for command in commands:
        assert f"\n.SS frtune {command} " in manual


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("repo", {"report"}),
        ("db li", {"list"}),
        ("db list --js", {"--json"}),
        ("tune --precision ", {"f64", "f32"}),
        ("tune a.mtx --device c", {"cpu", "cuda"}),
        ("tune ", set()),
    ],
)
def test_completion(frtune, line, expected):
    script = frtune("completion").stdout
    script += 'COMP_WORDS=(frtune "$@") COMP_CWORD=$#; _frtune; echo "${COMPREPLY[*]}"'
    command = ["bash", "-c", script, "bash", *line.split(" ")]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert set(run.stdout.split()) == expected
