"""Builds and installs the Ruby gem outside the checkout, and runs tests/ruby on that copy."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from servers import until

import tensorweir as tw


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def gem_home(root, tmp_path_factory):
    installed = shutil.which("ruby") and shutil.which("grpc_tools_ruby_protoc")
    if not installed or subprocess.run(["ruby", "-e", "require 'grpc'"]).returncode != 0:
        pytest.skip("needs Ruby's gRPC: apt-get install ruby-grpc ruby-grpc-tools")
    clone, home = tmp_path_factory.mktemp("clone"), tmp_path_factory.mktemp("gems")
    built = shutil.ignore_patterns("v1", "*.gem")
    shutil.copytree(root / "client/ruby", clone / "client/ruby", ignore=built)
    shutil.copytree(root / "proto", clone / "proto")
    run("gem", "build", "-C", "client/ruby", "tensorweir.gemspec", cwd=clone)
    env = {**os.environ, "GEM_HOME": str(home)}
    run("gem", "install", "--local", "--no-document", *clone.glob("client/ruby/*.gem"), env=env)
    shutil.rmtree(clone)
    return home


@pytest.fixture
def target(launch, data_dir):
    """The gem's tests leave jobs and models behind, so each has a server of its own."""
    return launch(f"--data_dir={data_dir}")[1]


@pytest.fixture
def minitest(root, gem_home, tmp_path):
    """Runs a file of tests, and has RBS check each call of the gem against its signature."""

    def start(name, target):
        (signatures,) = gem_home.glob("gems/tensorweir-*/sig")
        env = {
            **os.environ,
            "GEM_HOME": str(gem_home),
            "TENSORWEIR_TARGET": target,
            "RBS_TEST_TARGET": "Tensorweir::*",
            "RBS_TEST_OPT": f"-r pathname -I {signatures}",
            "RBS_TEST_LOGLEVEL": "error",
        }
        test = root / f"tests/ruby/{name}_test.rb"
        output = run("ruby", "-r", "rbs/test/setup", test, env=env, cwd=tmp_path)
        assert " 0 failures, 0 errors, 0 skips" in output

    return start


@pytest.mark.parametrize("name", ["values", "graph", "training", "models", "tensor_stream"])
def test_the_installed_gem(minitest, target, name):
    minitest(name, target)


def test_a_tensor_stream_session_expires_only_after_its_process(root, gem_home, launch):
    _, target = launch("--session_idle_seconds=2")
    program = """require 'tensorweir/tensor_stream'
        graph = TensorStream::Graph.new
        puts Tensorweir::Bridge::RemoteGraph.of(graph).session.name
        $stdout.flush
        $stdin.read"""
    command = ["ruby", "-I", root / "tests/ruby/stand_in", "-e", program]
    env = {**os.environ, "GEM_HOME": str(gem_home), "TENSORWEIR_TARGET": target}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=env, **pipes) as ruby, tw.Client(target) as client:
        name = ruby.stdout.readline().strip()

        def names():
            return [info.session for info in client.list_sessions()]

        # A younger session that nothing keeps shows when the limit has passed.
        tw.Session(target, tw.Graph(), name="younger")
        until(lambda: "younger" not in names())
        assert names() == [name]
        ruby.kill()
        until(lambda: not names())


def test_tls_and_tokens(minitest, launch, certificates, tmp_path):
    (tmp_path / "tenants").write_text('tenant { name: "lab" token: "secret" }')
    _, target = launch("--tenants_file=tenants", "--tls_cert=server.pem", "--tls_key=server.key")
    minitest("access", target)


def test_the_manuals_first_program(root, gem_home, target):
    program = re.search("```ruby\n(.*?)```", (root / "docs/ruby.md").read_text(), re.S)[1]
    env = {**os.environ, "GEM_HOME": str(gem_home), "TENSORWEIR_TARGET": target}
    assert run("ruby", "-e", program, env=env) == "21.0\n"


def test_ops_are_current(root, server_binary, tmp_path):
    run(sys.executable, root / "tools/ruby_ops.py", server_binary, tmp_path)
    for name in "lib/tensorweir/graph/ops.rb", "sig/ops.rbs":
        current = (tmp_path / name).read_text() == (root / "client/ruby" / name).read_text()
        assert current, f"client/ruby/{name} is stale; run 'make docs'"


def test_the_gem_has_the_version(root):
    version = (root / "VERSION").read_text().strip()
    assert f"VERSION = '{version}'" in (root / "client/ruby/lib/tensorweir/version.rb").read_text()
