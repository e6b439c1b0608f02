channels: [conda-forge, nodefaults]
dependencies:
  - buf=1.66.0
