# Exports the pretrained networks of `make compare` to ONNX. Never linked.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip=26.2.1
  - pip:
      - onnx==1.24.0
      - onnxscript==0.7.2
      - timm==1.0.32
      - torch==2.13.0
      - torchvision==0.28.0
      - transformers==5.27.1
