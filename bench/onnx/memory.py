"""Measures a server's resident memory for each network that race.py has exported, by precision."""

import argparse
import re
from pathlib import Path

from pretrained import NETWORKS
from race import from_own_client, served

PRECISIONS = "float32", "bfloat16", "int8"
REQUESTS = 5


def resident_mib(server: str, folder: Path, precision: str) -> float:
    feeds = NETWORKS[folder.name].request(1)
    with served(server, folder, f"--precision={precision}") as (target, pid):
        step = from_own_client(target, feeds, [])
        for _ in range(REQUESTS):
            step()
        return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="Tensorweir's server")
    parser.add_argument("folders", nargs="+", type=Path, help="each has 1/model.onnx")
    options = parser.parse_args()
    print(f"| Network | Files | {' | '.join(PRECISIONS)} |\n|---|--:|--:|--:|--:|")
    for folder in options.folders:
        files = sum(file.stat().st_size for file in (folder / "1").iterdir()) / 2**20
        sizes = [files, *(resident_mib(options.server, folder, each) for each in PRECISIONS)]
        print(f"| {folder.name} | {' | '.join(f'{size:.0f}' for size in sizes)} |", flush=True)


if __name__ == "__main__":
    main()
