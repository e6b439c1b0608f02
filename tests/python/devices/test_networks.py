"""Whole networks train as they do on the CPU, on two real drivers."""

import os

import numpy as np
import pytest
from networks import lstm, resnet, train, transformer

import tensorweir as tw


@pytest.fixture(params=["pocl", "rusticl"])
def on_driver(request, serve, monkeypatch):
    if request.param == "rusticl":
        library = os.environ.get("TENSORWEIR_RUSTICL")
        if not library:
            pytest.skip("TENSORWEIR_RUSTICL is not set; tools/gpu/rusticl prints its value")
        monkeypatch.setenv("OCL_ICD_VENDORS", library)
        # Old and new versions of Mesa have their own ways to offer the CPU.
        monkeypatch.setenv("LP_CL", "1")
        monkeypatch.setenv("RUSTICL_ENABLE", "llvmpipe")
    target = serve("--opencl_devices=all", "--opencl_cache_dir=").target
    if request.param == "rusticl":
        assert "rusticl" in tw.Client(target).list_devices()[1].description
    return target


@pytest.mark.parametrize("build", [lstm, resnet, transformer])
def test_training_follows_the_cpu(on_driver, build):
    client = tw.Client(on_driver)
    expected = train(on_driver, "cpu", build)
    before = client.list_devices()[1].usage.launches
    actual = train(on_driver, "opencl", build)
    assert client.list_devices()[1].usage.launches > before
    for value, wanted in zip(actual, expected, strict=True):
        np.testing.assert_allclose(value, wanted, rtol=1e-4, atol=1e-5)
