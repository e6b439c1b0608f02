"""C++ rules with the project's warnings and a precompiled header.

Parsing the libraries' headers takes longer than compiling most of our files. `prelude` names the
set of them that a target starts from; see BUILD.bazel here.
"""

# A header has to be precompiled at the level of optimization that its users have. "quick" and the
# tests are for code that spends longer being compiled than being run.
PRELUDE_COPTS = {
    "base": [],
    "quick": ["-Og"],
    "rpc": [],
    "rpc_test": ["-O0"],
    "test": ["-Og"],
}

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
    visibility = visibility or ["//visibility:public"]
    native.cc_library(name = name, visibility = visibility, **_options(**kwargs))

def tw_binary(name, visibility = None, **kwargs):
    tw_library(name + "_objects", alwayslink = True, **kwargs)
    native.cc_binary(name = name, visibility = visibility, deps = [name + "_objects"])

def tw_test(name, deps, data = [], size = "small", **kwargs):
    """A GoogleTest program, by default from NAME.cc."""
    options = {"prelude": "test", "srcs": [name + ".cc"]} | kwargs
    tw_library(name + "_objects", testonly = True, alwayslink = True, deps = deps + ["@deps//:gtest_main"], **options)
    native.cc_test(name = name, size = size, data = data, deps = [name + "_objects"])
