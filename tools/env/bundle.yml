channels: [conda-forge, nodefaults]
dependencies:
  - patchelf=0.17.2
