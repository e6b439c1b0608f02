# Hugging Face's `hf` command, which downloads the model for `make serve MODEL=...`. Never linked.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - huggingface_hub=1.32.0
