# Apache ECharts 6.0.0, which draws the console's charts. conda-forge has it only inside this
# package for R, of which the build takes that one file.
# no-deps
channels: [conda-forge, nodefaults]
dependencies:
  - r-echarts4r=0.5.0
