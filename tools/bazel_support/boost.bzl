"""Exposes Boost.Parser, from the conda environment at $TENSORWEIR_BOOST."""

_BUILD = """
cc_library(
    name = "parser",
    hdrs = glob(["include/**"]),
    includes = ["include"],
    visibility = ["//visibility:public"],
)
"""

def _boost_headers_impl(ctx):
    prefix = ctx.getenv("TENSORWEIR_BOOST")
    if not prefix:
        fail("TENSORWEIR_BOOST is not set: run ./bazelw instead of bazel")

    # It needs none of Boost's other 15,000 headers, each of which would go into every sandbox.
    ctx.symlink(prefix + "/include/boost/parser", "include/boost/parser")
    ctx.file("BUILD.bazel", _BUILD)

boost_headers = repository_rule(implementation = _boost_headers_impl)
