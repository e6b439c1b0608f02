# Builds, type-checks and tests the Python client, and runs the examples.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - grpcio=1.71.0
  - grpcio-tools=1.71.0
  - protobuf=5.29.3
  - numpy=2.4.6
  - pytest=9.1.1
  - prometheus_client=0.26.0
  - types-protobuf=7.34.1.20260518
  - pip=26.2.1
  - setuptools=84.0.0
  - grpcurl=1.9.3
