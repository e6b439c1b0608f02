channels: [conda-forge, nodefaults]
dependencies:
  - openmpi=5.0.11
  - nginx=1.31.1
