"""The order of the packages. Each may depend only on those of the rows above its own."""

LAYERS = [
    ["base"],
    ["base/csv", "base/files", "kernels/ir"],
    ["kernels/cpu/support", "kernels/gpu"],
    ["kernels/cpu/elementwise", "kernels/cpu/microkernels"],
    ["kernels/cpu/conv", "kernels/cpu/indexing", "kernels/cpu/linalg", "kernels/cpu/matmul", "kernels/cpu/random"],
    ["kernels/cpu"],
    ["core/tensor"],
    ["core/device", "core/tensor/codec"],
    ["evaluators/gpu"],
    ["evaluators/cpu", "evaluators/opencl"],
    ["core/graph"],
    ["core/graph/codec", "core/ops/support", "core/state"],
    ["core/ops/array", "core/ops/collective", "core/ops/compat", "core/ops/control", "core/ops/host", "core/ops/math", "core/ops/ml", "core/ops/nn", "core/ops/sparse", "core/ops/state"],
    ["core/ops/audio", "core/ops/datasets", "core/ops/image", "core/ops/numeric", "core/ops/text"],
    ["core/autodiff", "core/formats", "core/formats/json", "core/ops"],
    ["core/formats/onnx/support", "core/formats/tensor_stream", "core/formats/tokenizer"],
    ["core/formats/onnx/array", "core/formats/onnx/math", "core/formats/onnx/ml", "core/formats/onnx/nn"],
    ["core/formats/onnx/control"],
    ["core/formats/checkpoints", "core/formats/onnx"],
    ["core/formats/huggingface"],
    ["core/formats/events", "core/formats/models"],
    ["core/formats/datasets"],
    ["core/formats/ops"],
    ["core/compiler/ir"],
    ["core/compiler/lower", "core/compiler/schedule"],
    ["core/compiler/optimize"],
    ["core/compiler"],
    ["core/runtime"],
    ["core/batching", "core/inspect"],
    ["core/training"],
    ["core/data", "core/storage"],
    ["core/adapters", "core/storage/snapshot"],
    ["server/support"],
    ["server/sessions"],
    ["server/adapters", "server/cluster", "server/tenants"],
    ["server/durable", "server/models", "server/rpc", "server/training"],
    ["server/jobs"],
    ["server/api/health", "server/api/kserve", "server/api/native", "server/api/openai", "server/api/tf_master", "server/api/tf_serving"],
    ["server/api/console"],
    ["server/api/rest"],
    ["server/main"],
]

# These packages have fewer users than their rows would allow. Only an evaluator knows its kernels,
# and only the server's main package names a back end.
USERS = {
    "evaluators/": ["server/main"],
    "kernels/cpu": ["evaluators/cpu"],
    "kernels/gpu": ["evaluators/gpu", "evaluators/opencl"],
}

def visibility_of(package):
    """Says who may depend on `package`.

    Returns:
      A list of visibility labels, or None if the package is in no row.
    """
    rows = [i for i, row in enumerate(LAYERS) if package in row]
    if not rows:
        return None
    users = [user for row in LAYERS[rows[0] + 1:] for user in row]
    for prefix, only in USERS.items():
        if package.startswith(prefix):
            users = [user for user in users if user in only or user.startswith(prefix)]
    return ["//%s:__pkg__" % user for user in users] + [
        "//%s:__subpackages__" % folder
        for folder in ["bench", "tests", "tools"]
    ]
