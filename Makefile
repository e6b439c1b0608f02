# Every target installs what it needs on first use; see tools/env.
.PHONY: build serve demo install dist wheel test test-tsan fuzz soak lint format docs bench compare compare-onnx compare-finetune compare-wide compare-ops test-interop test-console test-cluster bench-cluster bench-checkpoint bench-serving bench-adapters test-gpu bench-gpu bundle-gpu clean

PREFIX ?= /usr/local

build: ## Leaves bin/tensorweir-server and bin/tensorweir.
	./bazelw build //server:tensorweir-server //client/cli:tensorweir
	@mkdir -p bin
	@install -m755 bazel-bin/server/tensorweir-server bazel-bin/client/cli/tensorweir bin/

serve: build ## With the console, whose address it prints. MODEL=ORG/NAME is a Hugging Face model to serve. ARGS are the server's flags.
	@mkdir -p data
	@$(if $(MODEL),model="$$(tools/download_model "$(MODEL)")" &&) \
	  bin/tensorweir-server --rest_api_port=8501 --data_dir=data $(if $(MODEL),--model_base_path="$$model") $(ARGS)

demo: build ## DATA=DIR trains on MNIST-format files instead of the built-in digits.
	@tools/demo $(if $(DATA),--data "$(DATA)") $(ARGS)

install: build ## Into PREFIX, or into DESTDIR/PREFIX.
	tools/packaging/install "$(DESTDIR)$(PREFIX)" "$(PREFIX)"

dist: build ## Leaves bin/tensorweir-VERSION-linux-x86_64.tar.xz, which runs wherever it is unpacked.
	rm -rf bin/dist bin/tensorweir-*-linux-x86_64.tar.xz
	tools/packaging/install bin/dist/tensorweir /opt/tensorweir
	XZ_OPT=-T0 tar -C bin/dist --owner=0 --group=0 -cJf "bin/tensorweir-$$(cat VERSION)-linux-x86_64.tar.xz" tensorweir
	rm -rf bin/dist

wheel: ## Leaves the Python client's wheel in bin.
	tools/python -m pip wheel -q --no-index --no-deps --no-build-isolation -w bin client/python

test:
	@tools/test $(ARGS)

test-tsan: ## Many threads in one session, under ThreadSanitizer.
	./bazelw test --config=tsan //tests/stress:all

fuzz: ## Ten minutes of each fuzzer. ARGS may be a number of seconds, and then some targets.
	tools/fuzz $(or $(ARGS),600)

soak: build ## Half an hour of 32 clients. ARGS may be --minutes N.
	tools/python bench/soak.py bin/tensorweir-server $(ARGS)

test-interop: build ## Files to and from TensorFlow, Keras, TensorBoard and transformers, and the stock serving clients. See tests/interop.
	tools/python -c ''
	PYTHONPATH="client/python:$$(tools/env/serving-client)" \
	  "$$(tools/env/ensure tensorflow)/bin/python" -Wignore \
	  -m unittest discover -s tests/interop $(ARGS)
	tools/onnx_python -m pytest -q -p no:cacheprovider tests/interop/kserve/test_tritonclient.py
	tools/onnx_python -m pytest -q -p no:cacheprovider tests/interop/kserve/test_kserve_clients.py
	tools/python -m pytest -q -p no:cacheprovider tests/interop/manual
	PYTHONPATH=client/python "$$(tools/env/ensure transformers)/bin/python" \
	  -m pytest -q -p no:cacheprovider tests/interop/huggingface

test-console: build ## The console's pages, in the system's Chromium. ARGS go to pytest.
	tools/python -c ''
	PYTHONPATH=client/python "$$(tools/env/ensure browser)/bin/python" \
	  -m pytest -q -p no:cacheprovider tests/interop/console $(ARGS)

test-cluster: build ## Training under mpirun, and serving behind nginx. ARGS go to pytest.
	tools/cluster/run tools/python -m pytest -q -rfEs -p no:cacheprovider tests/cluster $(ARGS)

lint: ## clang-tidy sees the files changed since LINT_BASE; see tools/lint.
	@tools/lint

format:
	@tools/lint --fix

docs: build ## Regenerates docs/ops.md, docs/missing_ops.md and the clients' op wrappers.
	./bazelw build //tools/op_docs:all
	@install -m644 bazel-bin/tools/op_docs/ops.md docs/
	@install -m644 bazel-bin/tools/op_docs/ops.h client/cpp/
	tools/python tools/python_ops.py bin/tensorweir-server client/python/tensorweir/ops.py
	tools/python tools/ruby_ops.py bin/tensorweir-server client/ruby
	TF_CPP_MIN_LOG_LEVEL=3 "$$(tools/env/ensure tensorflow)/bin/python" tools/missing_ops.py >docs/missing_ops.md
	tools/python tools/go_client.py bin/tensorweir-server client/go

bench: ## ARGS go to Google Benchmark, such as --benchmark_filter=MatMul. Without any, also compares.
	./bazelw run //bench -- $(ARGS)
	$(if $(ARGS),,$(MAKE) compare)

compare-onnx: build ## Ten pretrained networks, against ONNX Runtime. NETWORKS may name some.
	MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4294967296 \
	  tools/onnx_python bench/onnx/race.py --server bin/tensorweir-server --folder bin/networks \
	  --exporter "$$(tools/env/ensure export)/bin/python" $(NETWORKS)

compare-finetune: build ## Fine-tunes MiniLM on Debian's package descriptions, here and in PyTorch.
	"$$(tools/env/ensure transformers)/bin/python" bench/finetune/against_pytorch.py --bin bin $(ARGS)

compare: build ## Times models here and on other frameworks. ARGS may name models. Without any, also compare-onnx.
	unshare -rn "$$(tools/env/ensure pytorch)/bin/python" bench/compare/main.py \
	  --server bin/tensorweir-server --tensorflow "$$(tools/env/ensure tensorflow)/bin/python" $(ARGS)
	$(if $(ARGS),,$(MAKE) compare-onnx)

compare-wide compare-ops: build ## More workloads, or single ops, against TensorFlow's server. ARGS may be a pattern of names.
	TF_CPP_MIN_LOG_LEVEL=3 unshare -rn "$$(tools/env/ensure tensorflow)/bin/python" -Wignore \
	  bench/compare/against_tensorflow.py --server bin/tensorweir-server $(@:compare-%=%) $(ARGS)

bench-checkpoint: build ## Saves and restores 3 GiB, here and in TensorFlow. ARGS may name a folder.
	tools/python -c ''
	PYTHONPATH=client/python "$$(tools/env/ensure tensorflow)/bin/python" bench/checkpoint.py \
	  bin/tensorweir-server $(ARGS)

bench-serving: build ## Batching, fair shares, quotas and swaps under load. ARGS=--opencl uses a device. Without any, also bench-adapters.
	tools/python bench/serving.py bin $(ARGS)
	$(if $(ARGS),,$(MAKE) bench-adapters)

bench-adapters: build ## 1,000 adapters on one DistilBERT, and calls beside training. Without ARGS, also LoRA against PEFT.
	tools/python -c ''
	PYTHONPATH=client/python "$$(tools/env/ensure transformers)/bin/python" \
	  bench/finetune/shared_base.py bin $(ARGS)
	$(if $(ARGS),,$(MAKE) compare-finetune ARGS="--lora=8 --model=distilbert/distilbert-base-uncased")

bench-cluster: build ## The convolutional example on one rank and on two.
	tools/cluster/run tools/python bench/cluster.py bin/tensorweir-server $(ARGS)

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
