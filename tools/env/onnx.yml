# ONNX's own tools, ONNX Runtime as the oracle of tests/onnx, and KServe v2's stock clients. Never linked.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip=26.2.1
  - pip:
      - onnx==1.24.0
      - onnxruntime==1.32.0
      - tritonclient[grpc,http]==2.73.0
      - kserve==0.21.0
      - pytest==9.1.1
