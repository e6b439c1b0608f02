# TensorBoard's own server, which the manual's example starts. Never linked.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - tensorboard=2.20.0
  # TensorBoard imports pkg_resources, which later versions no longer have.
  - setuptools=80.9.0
