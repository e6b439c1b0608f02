"""Prints MODEL=MILLISECONDS for a step of each model in PyTorch eager, in float32 on a GPU."""

import argparse
import sys
import time

import torch
from models import GPU_MODELS
from torch_layers import AdaptedLayers, Network, training_lane
from worker import Lane


def step_ms(name: str, device: str) -> float:
    """As for Tensorweir, the inputs of a step start on the host, and its result ends there."""
    model = GPU_MODELS[name]
    # The requests of all of the adapters' clients arrive as one batch.
    requests = AdaptedLayers.CLIENTS if model.adapters else 1
    steps = [[torch.cat([torch.from_numpy(x)] * requests) for x in model.steps()[0]]]
    network = Network(model, steps[0], device)
    if model.optimizer:
        lane = training_lane(network, model.optimizer, steps, compiled=False)
    else:
        lane = Lane(lambda *_: network(*steps[0]).cpu().numpy(), 1, time.perf_counter())
    return sorted(lane.step_ms(0.4) for _ in range(5))[2] / requests


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", choices=GPU_MODELS)
    parser.add_argument("--device", default="cuda", help="PyTorch's name for the same device")
    options = parser.parse_args()
    if not getattr(torch, torch.device(options.device).type).is_available():
        sys.exit(f"PyTorch has no device '{options.device}'")
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    for name in options.models:
        print(f"{name}={step_ms(name, options.device)}")


if __name__ == "__main__":
    main()
