"""Imports the generated stubs, before any other module of the package does."""

import warnings

# The stubs are generated for protobuf 5, so that they load beside any recent TensorFlow. Protobuf 6
# supports them, but some of its releases warn once for each file.
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "Protobuf gencode version .* tensorweir/", UserWarning)
    from tensorweir.v1 import graph_service_pb2  # noqa: F401 - It imports all the others.
