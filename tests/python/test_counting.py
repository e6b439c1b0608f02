"""Checks the count with which `make test` ends."""

import subprocess
import sys

import pytest

CASES = """
import pytest

@pytest.mark.parametrize("number", [0, 1, 2])
def test_is_positive(number): assert number > 0

def test_is_skipped(): pytest.skip("9 passed")
"""


@pytest.fixture
def count(root, tmp_path):
    command = [sys.executable, root / "tools/count_tests.py", "."]
    return lambda *runs: subprocess.check_output([*command, *runs], cwd=tmp_path, text=True)


def test_pytests_cases_count_by_their_outcome(count, tmp_path):
    (tmp_path / "test_cases.py").write_text(CASES)
    done = subprocess.run([sys.executable, "-m", "pytest", "--junitxml=cases.xml"], cwd=tmp_path)
    assert count(f"{done.returncode}:cases.xml") == "1 skipped\n2 passed, 1 failed\n"


def test_a_runner_that_died_without_a_report_is_a_failure(count):
    assert count("139:absent.xml") == "0 passed, 1 failed\n"


@pytest.mark.parametrize(
    "status, outcome, expected",
    [
        (0, "PASSED in 0.1s", "2 passed, 0 failed"),
        (0, "(cached) PASSED in 0.1s", "2 passed, 0 failed"),
        (3, "FAILED in 0.1s", "2 passed, 1 failed"),
        (1, "FAILED TO BUILD", "0 passed, 1 failed"),
        (1, "NO STATUS", "0 passed, 1 failed"),
    ],
)
def test_bazels_targets_count_whether_or_not_they_ran_now(
    count, tmp_path, status, outcome, expected
):
    (tmp_path / "base/a_test").mkdir(parents=True)
    (tmp_path / "base/a_test/test.xml").write_text(f"<testsuite>{'<testcase/>' * 2}</testsuite>")
    (tmp_path / "summary").write_text(f"//base:a_test      {outcome}\n")
    assert count(f"{status}:summary") == f"{expected}\n"
