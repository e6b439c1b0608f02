# Generated code must keep working too, so names and files count as well as numbers and types.
version: v2
breaking:
  use: [FILE]
  ignore: [tensorweir/cluster]
