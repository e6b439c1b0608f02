"""Follows the manual's page on several machines."""

from job import PROGRAMS
from manual import Reader


def test_the_page_trains_on_two_ranks(tmp_path, monkeypatch):
    # The tests are root in their user namespace, and the machine may have a single core.
    for name in "OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM":
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe")
    monkeypatch.setenv("PATH", str(PROGRAMS), prepend=":")
    with Reader(tmp_path) as reader:
        assert reader.follow("docs/scaling.md").endswith("3\n")
