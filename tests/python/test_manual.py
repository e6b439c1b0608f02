"""Checks the manual's links and routes, and follows the pages that need no download or peer."""

import re
import subprocess

import pytest
from manual import ROOT, Reader, programs_of
from servers import export_scale

# Each page's output must match its pattern.
PAGES = {
    "tutorial.md": r"test accuracy: 9[5-9]",
    "cli.md": r"guess",
    "graphs.md": r'"values": \[\s+9,\s+16\s+\]',
    "jobs.md": r"loss: [\d.]+e-",
    "models.md": r"serving_default",
    "python.md": r"\[ 9\. 16\.\]",
    "serving.md": r"guess",
    "training.md": r"accuracy +0\.9\d+\n570 0\.",
}
# These tests follow the pages that need a download or a peer.
FOLLOWED_IN = "tests/interop/**/*.py", "tests/cluster/*.py", "tests/python/clients/*.py"
# The first of these pages shows only fragments, and the second's commands need a GPU.
NOT_FOLLOWED = {"architecture.md", "devices.md"}


def files(*patterns):
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "--", *patterns]
    names = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    return [ROOT / name for name in names if (ROOT / name).is_file()]


def prose_of(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def anchors_of(page):
    """The anchors that GitHub makes from the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_and_anchors_resolve():
    broken = []
    for page in files("*.md"):
        prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
            linked = page.parent / path if path else page
            if not linked.exists() or (anchor and anchor not in anchors_of(linked)):
                broken.append(f"{page.relative_to(ROOT)}: {path}#{anchor}")
    assert not broken, "\n".join(broken)


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in files("docs/*.md") if f"(docs/{page.name}" not in readme] == []


def test_a_test_follows_every_page_that_has_commands():
    tests = "".join(test.read_text() for pattern in FOLLOWED_IN for test in ROOT.glob(pattern))
    followed = {*PAGES, *NOT_FOLLOWED, *re.findall(r'follow\("docs/(\w+\.md)"', tests)}
    runnable = {page.name for page in files("docs/*.md") if any(programs_of(page.read_text()))}
    assert runnable - followed == set()


@pytest.mark.parametrize("page", PAGES)
def test_page_runs_as_typed(page, tmp_path):
    with Reader(tmp_path) as reader:
        assert re.search(PAGES[page], reader.follow(f"docs/{page}"))


def test_each_listed_rest_route_exists(serve, target, tmp_path):
    export_scale(target, tmp_path / "models/scale/1", 2)
    server = serve(f"--model_repository={tmp_path}/models")
    assert server.http("/v2/repository/models/scale/load", "{}")[0] == 200
    routes = re.findall(r"^\| `(GET|POST) (\S+)`", (ROOT / "docs/rest.md").read_text(), re.M)
    assert len(routes) > 20
    for method, path in routes:
        body = "{}" if method == "POST" else None
        status, text = server.http(path.replace("NAME", "scale"), body)
        # An empty request may be refused for what it lacks, but not for its route.
        assert status == 200 or (body and status == 400 and "no call" not in text), (path, text)


def test_a_command_that_fails_fails_its_page(tmp_path):
    with Reader(tmp_path) as reader:
        reader.run("make serve")
        with pytest.raises(AssertionError, match="absent.json"):
            reader.run("tensorweir run --graph absent.json y\necho went on")
