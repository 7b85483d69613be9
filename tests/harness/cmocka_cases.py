"""Collects each case of a cmocka program as a pytest item. The program itself runs once."""

import os
import re
import subprocess
from collections import Counter
from functools import cached_property

import pytest
from layout import BUILD, ROOT, TIME_LIMIT

STARTED = re.compile(r"^.*?\[ RUN      \] (.*)$", re.MULTILINE)
ENDED = re.compile(r"\[ +(OK|FAILED|SKIPPED) +\] ")


def numbered(names):
    """The names, with repeats told apart: a program may run one case in several groups."""
    seen = Counter()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name}[{seen[name]}]"


class Program(pytest.File):
    def execute(self, **environment):
        """The program's exit status and all its output."""
        binary = BUILD / self.path.relative_to(ROOT).with_suffix("")
        if not binary.exists():
            raise self.CollectError(f"{binary} is not built: run make test-programs")
        try:
            run = subprocess.run(
                [binary],
                cwd=ROOT,
                env={**os.environ, **environment},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=TIME_LIMIT,
                check=False,
            )
        except subprocess.TimeoutExpired as late:
            return "none, as it ran out of time", (late.output or b"").decode(errors="replace")
        return run.returncode, run.stdout.decode(errors="replace")

    def collect(self):
        status, output = self.execute(FRTUNE_LIST_CASES="1")
        names = list(numbered(re.findall(r"^case: (.*)$", output, re.MULTILINE)))
        if not names:
            raise self.CollectError(f"no cases; exit status {status}\n{output}")
        return [Case.from_parent(self, name=name) for name in names]

    @cached_property
    def results(self):
        """The outcome and the output of each case that started, and the whole output."""
        status, output = self.execute()
        _, *parts = STARTED.split(output)
        cases = {}
        for name, text in zip(numbered(parts[0::2]), parts[1::2]):
            ended = ENDED.search(text)
            cases[name] = (ended[1] if ended else "FAILED", text)
        ending = f"exit status {status}\n{output[-6000:]}"
        # A leak, or a failed teardown, shows only in the exit status. The last case answers for it.
        if status != 0 and cases and all(outcome != "FAILED" for outcome, _ in cases.values()):
            cases[list(cases)[-1]] = ("FAILED", ending)
        return cases, ending


class Case(pytest.Item):
    def runtest(self):
        cases, ending = self.parent.results
        outcome, text = cases.get(self.name, ("FAILED", f"never started; {ending}"))
        if outcome == "SKIPPED":
            pytest.skip(ENDED.split(text)[0].strip() or "skipped by the program")
        if outcome == "FAILED":
            pytest.fail(text, pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name
