"""Which drivers and cards the server finds, and what it says of those that it cannot use."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from cards import CPU, GPU, Layer, card
from servers import refused

import tensorweir as tw


def names(server):
    return [device.hardware_name for device in tw.Client(server.target).list_devices()[1:]]


@pytest.fixture
def unregistered(mock, tmp_path, monkeypatch):
    """An empty folder in the place of the system's registrations."""
    monkeypatch.delenv("OCL_ICD_VENDORS")
    monkeypatch.setenv("OPENCL_VENDOR_PATH", str(tmp_path))
    return tmp_path


@pytest.fixture
def listing(root):
    cli = os.environ.get("TENSORWEIR_CLI", root / "bin/tensorweir")
    return lambda server: subprocess.check_output(
        [cli, "--target", server.target, "devices"], text=True
    )


def test_nvidias_library_needs_no_registration(on_cards, mock, unregistered, monkeypatch):
    (unregistered / "libnvidia-opencl.so.1").symlink_to(mock.library)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(unregistered))
    server = on_cards([card()])
    assert names(server) == ["NVIDIA card"]
    assert f"{GPU}: NVIDIA card" in server.log.read_text()
    assert Layer(server).device() == GPU
    (unregistered / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
    assert names(on_cards([card()])) == ["NVIDIA card"]


def test_named_libraries_are_used_or_explained(on_cards, mock, listing, tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    monkeypatch.setenv("OCL_ICD_FILENAMES", f"libabsent.so:{mock.library}:libm.so.6")
    server = on_cards([card("Old"), card("AMD")])
    assert names(server) == ["AMD card"]
    for text in listing(server), server.log.read_text():
        assert "'libabsent.so': libabsent.so: cannot open" in text
        assert "'libm.so.6': it is no OpenCL driver" in text
        assert "'Old card': it has 'OpenCL 1.1 mock', and 1.2 is needed" in text


def test_a_real_driver_can_be_named_and_passes_the_probe(serve, tmp_path, monkeypatch):
    """PoCL follows version 2 of the loader's protocol, and the mock version 1."""
    flags = "--opencl_devices=all", f"--opencl_cache_dir={tmp_path}/cache"
    maps = Path(f"/proc/{serve(*flags, '--opencl_probe=false').process.pid}/maps").read_text()
    monkeypatch.setenv("OCL_ICD_FILENAMES", re.search(r"/\S+/libpocl\.so\S*", maps)[0])
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    starts = [tw.Client(serve(*flags).target).list_devices() for _ in range(2)]
    assert [device.fault for device in starts[0]] == ["", ""]
    first, second = ([device.product_gflops for device in devices] for devices in starts)
    assert second == pytest.approx(first, rel=1e-4)


def test_a_registration_without_its_library_is_explained(on_cards, listing, tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    (tmp_path / "gone.icd").write_text("libgone.so\n")
    server = on_cards([])
    assert "libgone.so: cannot open" in listing(server)
    assert "no OpenCL GPU was found" in server.log.read_text()


def test_a_card_that_gets_results_wrong_is_not_used(on_cards, listing):
    server = on_cards([card()], "--opencl_probe")
    for text in listing(server), server.log.read_text():
        assert f"{GPU} is not used, since it failed the probe: a sum: it gave nan" in text
    layer = Layer(server, evaluators=["opencl", "cpu"])
    assert (layer.device(), layer.run()) == (CPU, 512)
    assert Layer(server).placement() == (CPU, "the preferred device is out of use")
    assert Layer(server, device=GPU, allow_soft_placement=True).run() == 512
    with refused("FAILED_PRECONDITION", "failed the probe"):
        Layer(server, device=GPU).run()
