# Formats, lints and type-checks the console.
channels: [conda-forge, nodefaults]
dependencies:
  - biome=2.4.10
  - typescript=5.9.3
