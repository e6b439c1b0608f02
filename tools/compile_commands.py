#!/usr/bin/env python3
"""Writes compile_commands.json for clangd and clang-tidy. Build first, for generated headers."""

import json
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TRIPLE = "x86_64-conda-linux-gnu"
# The last two keep GCC's precompiled header and false warnings away from clang.
GCC_ONLY = (
    "-fno-canonical-system-headers",
    "-fvect-cost-model",
    "-include",
    "-Wno-",
)


def output_of(*command: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True).strip()


def main() -> None:
    prefix = Path(output_of("tools/env/ensure", "deps"))
    clang = [
        "clang++",
        f"--target={TRIPLE}",
        f"--sysroot={prefix / TRIPLE / 'sysroot'}",
        f"--gcc-install-dir={next((prefix / 'lib/gcc' / TRIPLE).iterdir())}",
    ]
    query = 'mnemonic("CppCompile", //...)'
    flags = ["--output=jsonproto", "--noinclude_artifacts", "--ui_event_filters=-info"]
    entries = {}
    for action in json.loads(output_of("./bazelw", "aquery", *flags, query))["actions"]:
        args = [arg for arg in action["arguments"][1:] if not arg.startswith(GCC_ONLY)]
        source = args[args.index("-c") + 1]
        if not source.startswith("bazel-out/"):
            entries[source] = {"directory": str(ROOT), "file": source, "arguments": clang + args}
    (ROOT / "compile_commands.json").write_text(json.dumps(list(entries.values()), indent=1))


if __name__ == "__main__":
    main()
