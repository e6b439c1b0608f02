"""Exposes the conda environment at $TENSORWEIR_DEPS as a toolchain and libraries."""

def _conda_env_impl(ctx):
    prefix = ctx.getenv("TENSORWEIR_DEPS")
    if not prefix:
        fail("TENSORWEIR_DEPS is not set: run ./bazelw instead of bazel")
    for tool in ["protoc", "grpc_cpp_plugin", "grpcurl"]:
        ctx.symlink(prefix + "/bin/" + tool, "bin/" + tool)
    absl = sorted([
        "-l" + f.basename[3:-3]
        for f in ctx.path(prefix + "/lib").readdir()
        if f.basename.startswith("libabsl_") and f.basename.endswith(".so")
    ])
    ctx.file("env.bzl", "PREFIX = %r\nABSL_LIBS = %r\n" % (prefix, absl))
    ctx.symlink(ctx.attr._build, "BUILD.bazel")
    ctx.symlink(Label("//tools/bazel_support:prebuilt_abi.h"), "prebuilt_abi.h")
    ctx.symlink(Label("//tools/bazel_support:absl_debug_shim.cc"), "absl_debug_shim.cc")

conda_env = repository_rule(
    implementation = _conda_env_impl,
    attrs = {"_build": attr.label(default = "//tools/bazel_support:deps.BUILD")},
)
