# libFuzzer. The code under test is compiled by the usual GCC.
channels: [conda-forge, nodefaults]
dependencies:
  - compiler-rt22_linux-64=22.1.0
