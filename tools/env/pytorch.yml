# Peers for `make compare`, and what draws its chart. Never linked.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.13
  - pytorch-cpu=2.14.1
  - gxx=15 # For torch.compile.
  - matplotlib-base=3.11.2
  - pip
  - pip: [onnxruntime==1.32.0, onnx==1.24.0]
