"""What SIGHUP reads again, and what it leaves alone."""

import queue
import shutil
import signal
import socket
import ssl
import subprocess
from pathlib import Path

import grpc
import numpy as np
import pytest
from servers import export_scale, refused, until

import tensorweir as tw
from tensorweir.v1 import session_pb2
from tensorweir.v1.graph_service_pb2_grpc import GraphServiceStub


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hang_up(server, expected):
    """Sends SIGHUP, and waits for another line of the log that has `expected`."""
    before = server.log.read_text().count(expected)
    server.process.send_signal(signal.SIGHUP)
    until(lambda: server.log.read_text().count(expected) > before)


def tenant_of(server, token):
    try:
        (name,) = tw.Client(server.target, token=token).usage()
    except tw.Error as error:
        assert "UNAUTHENTICATED" in str(error)
        name = None
    assert server.http("/metrics", token=token)[0] == (200 if name else 401)
    return name


def list_tenants(**tenants):
    Path("tenants").write_text(
        "".join(
            f"tenant {{ name: '{name}' token: '{name}-key' {rest} }}\n"
            for name, rest in tenants.items()
        )
    )


def test_a_server_without_files_goes_on(serve):
    server = serve()
    v = tw.Variable(3.0)
    with tw.Session(server.target) as session:
        session.initialize()
        hang_up(server, "no file to reload")
        assert session.run(v) == 3


def test_a_withdrawn_token_stops_working_even_on_an_open_stream(serve):
    Path("tokens").write_text("old-key\nkept-key\n")
    server = serve("--token_file=tokens")
    one = tw.constant(1)
    with (
        tw.Session(server.target, token="kept-key") as session,
        grpc.insecure_channel(server.target) as channel,
    ):
        session.run(one)
        request = session_pb2.RunRequest(session=session.name, fetches=[one.name])
        requests = queue.SimpleQueue()
        replies = GraphServiceStub(channel).RunStream(
            iter(requests.get, None), metadata=[("authorization", "Bearer old-key")]
        )
        requests.put(request)
        next(replies)
        Path("tokens").write_text("new-key\nkept-key\n")
        hang_up(server, "the tokens are reloaded")
        requests.put(request)
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            next(replies)
        requests.put(None)
        assert session.run(one) == 1
    assert [tenant_of(server, token) for token in ("old-key", "new-key")] == [None, "default"]
    for text in ("", "other-key\n...\n"):
        Path("tokens").write_text(text)
        hang_up(server, "the tokens stay as they were")
        assert [tenant_of(server, token) for token in ("other-key", "new-key")] == [None, "default"]
    assert "-key" not in server.log.read_text()


def test_changed_terms_apply_to_sessions_that_are_open(serve):
    list_tenants(a="", b="")
    server = serve("--tenants_file=tenants")
    rows = {"x": np.zeros(1 << 20, np.float32)}
    with tw.Session(server.target, token="a-key") as session:
        session.upload_dataset("first", rows)
        list_tenants(
            a="weight: 4 host_memory_mb: 6 max_sessions: 1 admin: true", b="max_requests: 0"
        )
        hang_up(server, "the tenants are reloaded")
        usage = session.usage()
        assert (list(usage), usage["a"].weight) == (["a", "b"], 4)
        with refused("RESOURCE_EXHAUSTED", "host_memory_mb"):
            session.upload_dataset("second", rows)
        with refused("RESOURCE_EXHAUSTED", "max_sessions"):
            tw.Session(server.target, token="a-key")
        with refused("UNAVAILABLE", "max_requests"):
            tw.Client(server.target, token="b-key").usage()
        list_tenants(a="", b="")
        hang_up(server, "the tenants are reloaded")
        session.upload_dataset("second", rows)
        assert [tenant_of(server, token) for token in ("a-key", "b-key")] == ["a", "b"]


def test_a_file_with_one_bad_tenant_changes_none(serve):
    list_tenants(a="", b="")
    server = serve("--tenants_file=tenants")
    for last in ("weight: -1", "wieght: 2", "token: 'a-key'"):
        list_tenants(a="weight: 9", c="", d=last)
        hang_up(server, "the tenants stay as they were")
        assert [tenant_of(server, token) for token in ("b-key", "c-key")] == ["b", None]
        assert tw.Client(server.target, token="a-key").usage()["a"].weight == 1


def test_tenants_come_and_go_and_lose_nothing(serve):
    Path("data").mkdir()
    flags = ["--tenants_file=tenants", "--data_dir=data", "--state_dir=state"]
    v = tw.Variable(1.0, name="v")

    def attach(tenant, name):
        return tw.Session(server.target, tw.Graph(), name=name, attach=True, token=f"{tenant}-key")

    list_tenants(a="")
    server = serve(*flags)
    list_tenants(a="", b="")
    hang_up(server, "the tenants are reloaded")
    for name, durable in (("kept", True), ("passing", False)):
        session = tw.Session(server.target, name=name, durable=durable, token="b-key")
        session.initialize()
        session.write_variable(v, 5.0)
    session.save("own")
    assert Path("data/b/own.index").exists()
    with grpc.insecure_channel(server.target) as channel:
        devices = channel.unary_unary("/tensorflow.MasterService/ListDevices")
        assert b"CPU" in devices(b"", metadata=[("authorization", "Bearer b-key")])

    list_tenants(a="")
    hang_up(server, "the tenants are reloaded")
    assert tenant_of(server, "b-key") is None
    list_tenants(a="", b="")
    hang_up(server, "the tenants are reloaded")
    assert attach("b", "passing").read_variable("v") == 5

    # It is saved at the shutdown although it is not listed, and comes back when it is.
    attach("b", "kept").write_variable("v", 7.0)
    list_tenants(a="")
    hang_up(server, "the tenants are reloaded")
    assert server.stop() == 0
    server = serve(*flags)
    list_tenants(a="", b="")
    hang_up(server, "the tenants are reloaded")
    assert attach("b", "kept").read_variable("v") == 7


def test_a_reload_does_not_open_an_exposed_server_to_all(server_binary):
    # In a network of its own, so that nothing is exposed.
    if subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode != 0:
        pytest.skip("this user cannot make a network namespace")
    list_tenants(a="")
    flags = ["--host=0.0.0.0", "--port=0", "--tenants_file=tenants"]
    with subprocess.Popen(
        ["unshare", "-rn", server_binary, *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        server.stdout.readline()
        list_tenants(a="anonymous: true")
        server.send_signal(signal.SIGHUP)
        line = next(line for line in server.stderr if "SIGHUP" in line)
        server.terminate()
    assert "stay as they were" in line and "--insecure" in line


def accepted_by(server, authority, own=None):
    """Whether gRPC, and whether REST, answers a new client with these certificates."""
    files = {"tls_ca": authority}
    context = ssl.create_default_context(cafile=authority)
    if own:
        files |= {"tls_cert": f"{own}.pem", "tls_key": f"{own}.key"}
        context.load_cert_chain(files["tls_cert"], files["tls_key"])
    outcomes = []
    for call in (
        tw.Client(server.target, credentials=tw.Credentials(**files)).list_devices,
        lambda: server.http("/metrics", tls=context),
    ):
        try:
            outcomes.append(bool(call()))
        except (tw.Error, OSError):
            outcomes.append(False)
    return outcomes


def issue(name, issuer=None):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
    signed = ["-CA", f"{issuer}.pem", "-CAkey", f"{issuer}.key"] if issuer else []
    subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", "req", "-x509", *key, *files, *subject, *signed]
    subprocess.run(command, check=True, capture_output=True)


def test_both_ports_take_a_new_certificate_with_its_chain(serve, certificates):
    server = serve("--tls_cert=server.pem", "--tls_key=server.key")
    issue("root")
    issue("middle", "root")
    issue("next", "middle")
    chain = Path("next.pem").read_text() + Path("middle.pem").read_text()

    Path("server.pem").write_text(chain)
    hang_up(server, "does not fit")
    shutil.copy("next.key", "server.key")
    Path("server.pem").write_text(chain[:-100])
    hang_up(server, "cut short")
    assert accepted_by(server, "ca.pem") == [True, True]

    Path("server.pem").write_text(chain)
    hang_up(server, "the certificates are reloaded")
    assert accepted_by(server, "root.pem") == [True, True]
    assert accepted_by(server, "ca.pem") == [False, False]


def test_a_withdrawn_authority_lets_nobody_in(serve, certificates):
    shutil.copy("ca.pem", "clients.pem")
    server = serve("--tls_cert=server.pem", "--tls_key=server.key", "--tls_client_ca=clients.pem")
    context = ssl.create_default_context(cafile="ca.pem")
    context.load_cert_chain("lab.pem", "lab.key")

    def visit(session=None):
        with (
            socket.create_connection(("127.0.0.1", server.rest_port)) as plain,
            context.wrap_socket(plain, server_hostname="127.0.0.1", session=session) as secure,
        ):
            secure.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
            if not secure.recv(12).endswith(b"200"):
                raise ConnectionError
            return secure.session, secure.session_reused

    session, was_resumed = visit(visit()[0])
    assert was_resumed
    shutil.copy("self_signed.pem", "clients.pem")
    hang_up(server, "the certificates are reloaded")
    assert accepted_by(server, "ca.pem", "lab") == [False, False]
    assert accepted_by(server, "ca.pem", "self_signed") == [True, True]
    with pytest.raises(OSError):
        visit(session)


def test_the_models_follow_their_file(serve, target, tmp_path):
    export_scale(target, tmp_path / "models/1", 2)
    entry = "model_config_list { config { name: '%s' base_path: 'models' %s } }"
    Path("config").write_text(entry % ("old", ""))
    server = serve("--model_config_file=config")
    Path("config").write_text(entry % ("new", "tenant: 'a'"))
    hang_up(server, "the models stay as they were")
    assert (server.states("old"), server.states("new")) == ({1: "AVAILABLE"}, {})
    Path("config").write_text(entry % ("new", ""))
    hang_up(server, "the models are reloaded")
    assert (server.states("old"), server.states("new")) == ({}, {1: "AVAILABLE"})
