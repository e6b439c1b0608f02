# Generated code must keep working too, so names and files count as well as numbers and types.
version: v2
breaking:
  use: [FILE]
  ignore: [tensorweir/cluster]
  # The released protos name no Go package, so no program can rely on one. The module in client/go
  # is generated from these options, and its tests fail if they change.
  except: [FILE_SAME_GO_PACKAGE]
