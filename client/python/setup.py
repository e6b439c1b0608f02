"""Generates the stubs before setuptools looks for them. The metadata is in pyproject.toml."""

import runpy

from setuptools import setup

runpy.run_path("generate_stubs.py", run_name="__main__")
setup()
