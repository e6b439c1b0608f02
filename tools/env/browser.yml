# Drives Debian's Chromium for the console's tests, beside the Python client's own needs.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - playwright-python=1.58.0
  - playwright=1.58.0
  - grpcio=1.71.0
  - protobuf=5.29.3
  - numpy=2.4.6
  - pytest=9.1.1
