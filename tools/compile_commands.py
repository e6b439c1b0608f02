#!/usr/bin/env python3
"""Writes compile_commands.json for clangd. Build first, for generated headers.

With `--for-tidy DIR` the file goes there, and uses headers that clang precompiles there too. That
halves clang-tidy's time, but works only with the very same version of clang.
"""

import argparse
import hashlib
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


def commands(mnemonic: str) -> dict[str, list[str]]:
    """GCC's arguments for each file that Bazel compiles."""
    query = f'mnemonic("{mnemonic}", //...)'
    flags = ["--output=jsonproto", "--noinclude_artifacts", "--ui_event_filters=-info"]
    actions = json.loads(output_of("./bazelw", "aquery", "--noshow_progress", *flags, query))
    lists = (action["arguments"][1:] for action in actions["actions"])
    return {args[args.index("-c") + 1]: args for args in lists}


def for_clang(args: list[str], prefix: Path) -> list[str]:
    return [
        f"--target={TRIPLE}",
        f"--sysroot={prefix / TRIPLE / 'sysroot'}",
        f"--gcc-install-dir={next((prefix / 'lib/gcc' / TRIPLE).iterdir())}",
        *(arg for arg in args if not arg.startswith(GCC_ONLY)),
    ]


def precompile(header: str, args: list[str], folder: Path) -> Path:
    text = (ROOT / header).read_text()
    copy = folder / f"{hashlib.sha256(repr((text, args)).encode()).hexdigest()[:16]}.h"
    compiled = copy.with_suffix(".pch")
    if not compiled.exists():
        copy.write_text(text)
        flags = args[: args.index("-c")]
        output_of("clang-22", *flags, "-fpch-instantiate-templates", str(copy), "-o", str(compiled))
    return compiled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--for-tidy", type=Path, metavar="DIR")
    folder = parser.parse_args().for_tidy
    prefix = Path(output_of("tools/env/ensure", "deps"))
    # Bazel's path to these headers leads nowhere from the project's root.
    boost = f"-isystem{output_of('tools/env/ensure', 'boost')}/include"
    headers = {
        f"-include{header}": precompile(header, for_clang(args, prefix), folder)
        for header, args in (commands("CppPrecompile") if folder else {}).items()
    }
    entries = []
    for source, args in commands("CppCompile").items():
        includes = [
            word for a in args if a in headers for word in ("-include-pch", str(headers[a]))
        ]
        arguments = ["clang++", *includes, *for_clang(args, prefix), boost]
        if not source.startswith("bazel-out/"):
            entries.append({"directory": str(ROOT), "file": source, "arguments": arguments})
    ((folder or ROOT) / "compile_commands.json").write_text(json.dumps(entries, indent=1))


if __name__ == "__main__":
    main()
