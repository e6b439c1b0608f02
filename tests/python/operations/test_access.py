"""Where the server listens, and how it and its clients prove who they are."""

import http.client
import os
import socket
import ssl
import subprocess
from pathlib import Path

import pytest
from servers import refused

import tensorweir as tw

TLS = ["--tls_cert=server.pem", "--tls_key=server.key"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # As an editor on Windows saves it.
    Path("tokens").write_bytes(b"\xef\xbb\xbf# Ours\r\n\r\n first-secret \r\nsecond-secret")


@pytest.fixture
def run(command):
    def run(target, *flags, **variables):
        words = [command[0], "--target", target, *flags]
        env = {**os.environ, **variables}
        return subprocess.run(words, capture_output=True, text=True, timeout=60, env=env)

    return run


def test_a_file_of_tokens_guards_both_ports(serve, run):
    server = serve("--token_file=tokens", "--log_level=debug")
    for token in ("", "wrong-secret", "# Ours", "first-secret2"):
        with refused("UNAUTHENTICATED"):
            tw.Client(server.target, token=token).list_sessions()
        assert server.http("/metrics", token=token)[0] == 401
        assert "--token_file" in run(server.target, "sessions", TENSORWEIR_TOKEN=token).stderr
    tw.Session(server.target, name="shared", token="second-secret")
    client = tw.Client(server.target, credentials=tw.Credentials(token_file="tokens"))
    assert [info.session for info in client.list_sessions()] == ["shared"]
    assert server.http("/metrics", token="first-secret")[0] == 200
    assert "shared" in run(server.target, "--token_file=tokens", "sessions").stdout
    assert "shared" in run(server.target, "sessions", TENSORWEIR_TOKEN_FILE="tokens").stdout
    assert "UNAUTHENTICATED" in server.log.read_text()
    assert "secret" not in server.log.read_text()


def test_every_client_speaks_tls(serve, run, certificates, monkeypatch):
    server = serve(*TLS)
    assert tw.Client(server.target, credentials=tw.Credentials(tls_ca="ca.pem")).list_devices()
    assert "CPU" in run(server.target, "--tls_ca=ca.pem", "devices").stdout
    assert server.http("/metrics", tls=ssl.create_default_context(cafile="ca.pem"))[0] == 200
    # In the clear, trusting the usual authorities, and trusting another.
    for scheme, ca in [("", ""), ("grpcs://", ""), ("", "self_signed.pem")]:
        with refused("UNAVAILABLE"):
            tw.Client(scheme + server.target, credentials=tw.Credentials(tls_ca=ca)).list_devices()
        assert "TLS" in run(scheme + server.target, "devices", TENSORWEIR_TLS_CA=ca).stderr
    monkeypatch.setenv("TENSORWEIR_TLS_CA", "ca.pem")
    assert tw.Session(f"grpcs://{server.target}").run(tw.constant(7)) == 7
    assert "CPU" in run(f"grpcs://{server.target}", "devices").stdout


@pytest.mark.parametrize(
    ("name", "is_let_in"), [("lab", True), ("self_signed", False), ("", False)]
)
def test_mutual_tls(serve, run, certificates, name, is_let_in):
    server = serve(*TLS, "--tls_client_ca=ca.pem")
    files = {"tls_ca": "ca.pem"}
    context = ssl.create_default_context(cafile="ca.pem")
    if name:
        files |= {"tls_cert": f"{name}.pem", "tls_key": f"{name}.key"}
        context.load_cert_chain(files["tls_cert"], files["tls_key"])
    client = tw.Client(server.target, credentials=tw.Credentials(**files))
    done = run(server.target, *(f"--{flag}={file}" for flag, file in files.items()), "devices")
    assert (done.returncode == 0) == is_let_in
    if is_let_in:
        assert client.list_devices() and server.http("/metrics", tls=context)[0] == 200
        return
    with refused("UNAVAILABLE"):
        client.list_devices()
    with pytest.raises(OSError):
        server.http("/metrics", tls=context)


def test_a_client_names_the_file_that_it_cannot_use(run, target):
    Path("empty").write_text("# Nothing\n")
    for field, file, message in [
        ("token_file", "absent", "absent"),
        ("token_file", "empty", "has no token"),
        ("tls_ca", "tokens", "not a PEM file"),
        ("tls_cert", "tokens", "go together"),
    ]:
        assert message in run(target, f"--{field}={file}", "devices").stderr
        with pytest.raises((OSError, ValueError), match=message):
            tw.Client(target, credentials=tw.Credentials(**{field: file}))


def test_unix_sockets(launch, refusal, run):
    flags = ["--host=unix:grpc", "--rest_socket_path=rest"]
    for _ in range(2):  # The second server finds the sockets that the first has left.
        process, target = launch(*flags)
        assert target == "unix:grpc"
        assert tw.Session(target).run(tw.constant(7)) == 7
        assert "in use" in refusal(flags[0]) and "in use" in refusal(flags[1])
        assert "CPU" in run(target, "devices").stdout
        connection = http.client.HTTPConnection("server")
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect("rest")
        connection.request("GET", "/metrics")
        assert connection.getresponse().status == 200
        connection.close()
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    "flags",
    [["--insecure"], ["--token_file=tokens"], [*TLS, "--tls_client_ca=ca.pem"]],
    ids=["insecure", "tokens", "certificates"],
)
def test_what_lets_a_server_listen_beyond_loopback(server_binary, certificates, flags):
    # In a network of its own, so that nothing is exposed.
    if subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode != 0:
        pytest.skip("this user cannot make a network namespace")
    command = ["unshare", "-rn", server_binary, "--host=0.0.0.0", "--port=0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        line = server.stdout.readline()
        server.terminate()
    assert line.startswith(b"listening on 0.0.0.0:")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--host=0.0.0.0"], "--insecure"),
        (["--host=::"], "--insecure"),
        (["--host="], "--insecure"),
        (["--host=0.0.0.0", *TLS], "--insecure"),
        (["--host=0.0.0.0", "--tenants_file=guests"], "--insecure"),
        (["--token_file=guests"], "line 1 of"),
        (["--token_file=/dev/null"], "--token_file"),
        (["--token_file=tokens", "--tenants_file=guests"], "excludes"),
        (["--tenants_file=tokens"], "line 3"),
        (["--tls_cert=server.pem"], "both"),
        (["--tls_cert=server.pem", "--tls_key=tokens"], "not a PEM file"),
        (["--tls_cert=server.pem", "--tls_key=-----BEGIN secret"], "must name a file"),
        (["--tls_cert=server.pem", "--tls_key=lab.key"], "does not fit"),
        (["--host=unix:grpc", "--rest_api_port=1"], "--rest_socket_path"),
        ([f"--host=unix:{'x' * 200}"], "107 bytes"),
    ],
)
def test_a_server_does_not_start_with(refusal, certificates, flags, message):
    Path("guests").write_text("tenant { name: 'a' token: 'secret' anonymous: true }")
    text = refusal(*flags)
    assert message in text and "secret" not in text


def test_tensorflows_containers_are_a_tenants_own(serve, root):
    server = serve(f"--tenants_file={root}/tests/python/tenants_v1.txtpb")
    grpcurl = ["grpcurl", "-plaintext", "-format=text", "-d", "@"]

    def call(tenant, method, request):
        header = ["-H", f"authorization: Bearer {tenant}-token"]
        words = [*grpcurl, *header, server.target, f"tensorflow.MasterService/{method}"]
        done = subprocess.run(words, input=request, capture_output=True, text=True, timeout=60)
        return done.stdout + done.stderr

    graph = """graph_def {
      node { name: "v" op: "VariableV2" attr { key: "dtype" value { type: DT_INT32 } }
             attr { key: "shape" value { shape {} } } attr { key: "container" value { s: "c" } } }
      node { name: "x" op: "Const"
             attr { key: "value" value { tensor { dtype: DT_INT32 int_val: 7 } } } }
      node { name: "set" op: "Assign" input: "v" input: "x" } }"""
    lab, small = (call(tenant, "CreateSession", graph) for tenant in ("lab", "small"))
    assert call("lab", "RunStep", f'{lab} target: "set"').strip() == ""
    assert "uninitialized" in call("small", "RunStep", f'{small} fetch: "v"')
    assert "no session" in call("small", "RunStep", f'{lab} fetch: "v"')
    assert call("small", "Reset", 'container: "c"').strip() == ""
    assert "DT_INT32" in call("lab", "RunStep", f'{lab} fetch: "v"')
