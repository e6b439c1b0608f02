# A stock client and a peer, for conformance checks and benchmarks. Never linked.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - tensorflow-cpu=2.19.1
