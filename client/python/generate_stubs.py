"""Compiles the repository's protos into the subpackage tensorweir.v1."""

from pathlib import Path

from grpc_tools import protoc

HERE = Path(__file__).resolve().parent
PROTO = HERE.parent.parent / "proto"


def main() -> None:
    sources = sorted(str(path) for path in PROTO.glob("tensorweir/v1/*.proto"))
    if not sources:  # A source distribution carries the stubs instead.
        return
    outputs = [f"--{kind}_out={HERE}" for kind in ("python", "pyi", "grpc_python")]
    if protoc.main(["protoc", f"-I{PROTO}", *outputs, *sources]) != 0:
        raise SystemExit(f"could not compile the protos in {PROTO}")
    (HERE / "tensorweir/v1/__init__.py").touch()


if __name__ == "__main__":
    main()
