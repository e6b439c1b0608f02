"""C++ rules with the project's warnings and a precompiled header.

Parsing the libraries' headers takes longer than compiling most of our files. `prelude` names the
set of them that a target starts from; see BUILD.bazel here.
"""

load(":layers.bzl", "visibility_of")

# A header has to be precompiled at the level of optimization that its users have. "quick" and the
# tests are for code that spends longer being compiled than being run.
PRELUDE_COPTS = {
    "base": [],
    "quick": ["-Og"],
    "rpc": [],
    "rpc_test": ["-O0"],
    "test": ["-Og"],
}

# -O2 vectorizes only loops whose length it knows.
CPU_KERNEL_COPTS = ["-fvect-cost-model=dynamic"]

_WARNINGS = [
    "-Werror",
    "-Winvalid-pch",
    # GCC raises these falsely inside Abseil's InlinedVector and status macros. clang-tidy has them.
    "-Wno-uninitialized",
    "-Wno-maybe-uninitialized",
    "-Wno-dangling-else",
]

def _options(prelude = "base", copts = [], **kwargs):
    target = "tools/bazel_support/" + prelude
    return kwargs | {
        "additional_compiler_inputs": ["//tools/bazel_support:" + prelude],
        "copts": _WARNINGS + PRELUDE_COPTS[prelude] + ["-include$(BINDIR)/%s.h" % target] + copts,
    }

def tw_library(name, visibility = None, **kwargs):
    """A library that, unless it says otherwise, only the packages below it in layers.bzl can use."""
    visibility = visibility or visibility_of(native.package_name())
    native.cc_library(name = name, visibility = visibility, **_options(**kwargs))

def tw_binary(name, visibility = None, **kwargs):
    tw_library(name + "_objects", alwayslink = True, **kwargs)
    native.cc_binary(name = name, visibility = visibility, deps = [name + "_objects"])

def tw_test(name, deps, data = [], size = "small", **kwargs):
    """A GoogleTest program, by default from NAME.cc."""
    options = {"prelude": "test", "srcs": [name + ".cc"]} | kwargs
    tw_library(name + "_objects", testonly = True, alwayslink = True, deps = deps + ["@deps//:gtest_main"], **options)
    native.cc_test(name = name, size = size, data = data, deps = [name + "_objects"])
