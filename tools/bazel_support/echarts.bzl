"""Exposes Apache ECharts, from the conda environment at $TENSORWEIR_ECHARTS."""

_SCRIPT = "/lib/R/library/echarts4r/htmlwidgets/lib/echarts-6.0.0/echarts.min.js"

def _echarts_impl(ctx):
    prefix = ctx.getenv("TENSORWEIR_ECHARTS")
    if not prefix:
        fail("TENSORWEIR_ECHARTS is not set: run ./bazelw instead of bazel")
    ctx.symlink(prefix + _SCRIPT, "echarts.min.js")
    ctx.file("BUILD.bazel", 'exports_files(["echarts.min.js"])')

echarts = repository_rule(implementation = _echarts_impl)
