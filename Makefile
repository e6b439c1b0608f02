# Every target installs what it needs on first use; see tools/env.
.PHONY: build serve demo test lint format docs bench compare test-interop bench-checkpoint bench-serving test-gpu bench-gpu bundle-gpu clean

build: ## Leaves bin/tensorweir-server and bin/tensorweir.
	./bazelw build //server:tensorweir-server //client/cli:tensorweir
	@mkdir -p bin
	@install -m755 bazel-bin/server/tensorweir-server bazel-bin/client/cli/tensorweir bin/

serve: build ## ARGS are the server's flags.
	bin/tensorweir-server $(ARGS)

demo: build ## DATA=DIR trains on MNIST-format files instead of the built-in digits.
	@tools/demo $(if $(DATA),--data "$(DATA)") $(ARGS)

test:
	@tools/test $(ARGS)

test-interop: build ## Files to and from TensorFlow, Keras and TensorBoard, and Serving's client. See tests/interop.
	tools/python -c ''
	PYTHONPATH="client/python:$$(tools/env/serving-client)" \
	  "$$(tools/env/ensure tensorflow)/bin/python" -Wignore \
	  -m unittest discover -s tests/interop $(ARGS)

lint: ## clang-tidy sees the files changed since LINT_BASE; see tools/lint.
	@tools/lint

format:
	@tools/lint --fix

docs: build ## Regenerates docs/ops.md and the clients' op wrappers.
	./bazelw build //tools/op_docs:all
	@install -m644 bazel-bin/tools/op_docs/ops.md docs/
	@install -m644 bazel-bin/tools/op_docs/ops.h client/cpp/
	tools/python tools/python_ops.py bin/tensorweir-server client/python/tensorweir/ops.py

bench: ## ARGS go to Google Benchmark, such as --benchmark_filter=MatMul. Without any, also compares.
	./bazelw run //bench -- $(ARGS)
	$(if $(ARGS),,$(MAKE) compare)

compare: build ## Times models here and on other frameworks. ARGS may name models.
	unshare -rn "$$(tools/env/ensure pytorch)/bin/python" bench/compare/main.py \
	  --server bin/tensorweir-server --tensorflow "$$(tools/env/ensure tensorflow)/bin/python" $(ARGS)

bench-checkpoint: build ## Saves and restores 3 GiB, here and in TensorFlow. ARGS may name a folder.
	tools/python -c ''
	PYTHONPATH=client/python "$$(tools/env/ensure tensorflow)/bin/python" bench/checkpoint.py \
	  bin/tensorweir-server $(ARGS)

bench-serving: build ## Batching, fair shares, quotas and swaps under load. ARGS=--opencl uses a device.
	tools/python bench/serving.py bin $(ARGS)

test-gpu: ## The OpenCL tests, on the strongest device. ARGS go to GoogleTest.
	./bazelw build //tests/evaluators:opencl_test
	bazel-bin/tests/evaluators/opencl_test $(ARGS)

bench-gpu: ## Times models on the strongest OpenCL device. ARGS may name models.
	tools/gpu/stage bin/gpu
	bin/gpu/bench-gpu $(ARGS)

bundle-gpu: ## Leaves bin/tensorweir-gpu.tar.xz, which does those two on a machine without tools.
	tools/gpu/stage bin/gpu
	tools/gpu/bundle bin/gpu bin/tensorweir-gpu.tar.xz

clean:
	./bazelw clean
	rm -rf bin
