"""Prints the last line of `make test`: how many test cases passed, and how many failed.

usage: count_tests.py TESTLOGS STATUS:REPORT...

Each REPORT belongs to a test runner that exited with STATUS. It is pytest's JUnit file, or Bazel's
summary, whose targets have their JUnit files in TESTLOGS. Bazel's own count of cases is of no use,
because it leaves out the targets whose results were cached.
"""

import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

TARGET_LINE = re.compile(r"^//(\S+) +(?:\(.*cached\) )?(PASSED|FAILED|TIMEOUT)( in )?", re.M)


def outcome_of(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags or case.get("status") == "notrun" else "passed"


def count_junit(report: Path) -> Counter[str]:
    cases = ElementTree.parse(report).iter("testcase") if report.exists() else []
    return Counter(map(outcome_of, cases))


def with_failure(counts: Counter[str], has_failed: bool) -> Counter[str]:
    """A program can fail outside its cases, as on a crash or a build error. That counts once."""
    return counts | Counter(failed=int(has_failed))


def count_bazel(summary: Path, testlogs: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for label, status, has_run in TARGET_LINE.findall(summary.read_text()):
        # A target that failed to build still has the report of an earlier run.
        report = testlogs / label.replace(":", "/") / "test.xml"
        counts += with_failure(count_junit(report) if has_run else Counter(), status != "PASSED")
    return counts


def main(testlogs: str, *runs: str) -> None:
    total: Counter[str] = Counter()
    for run in runs:
        status, name = run.split(":", 1)
        report = Path(name)
        is_junit = report.suffix == ".xml"
        counts = count_junit(report) if is_junit else count_bazel(report, Path(testlogs))
        total += with_failure(counts, status != "0")
    if total["skipped"]:
        print(f"{total['skipped']} skipped")
    print(f"{total['passed']} passed, {total['failed']} failed")


if __name__ == "__main__":
    main(*sys.argv[1:])
