"""Slips in flags and in the files that they name, and the settings of gRPC."""

import socket
from pathlib import Path

import numpy as np
import pytest
from servers import refused

import tensorweir as tw
from tensorweir import ops

MODEL = "model_config_list { config { name: 'm' base_path: 'm' %s } }"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("flag", "text", "typed", "nearest"),
    [
        ("model_config_file", MODEL % "tenant: 'a'", "tenant", "tenants"),
        ("model_config_file", MODEL % "model_version_policy { al {} }", "al", "all"),
        (
            "model_config_file",
            MODEL % "logging_config { sampling {} }",
            "sampling",
            "sampling_config",
        ),
        ("tenants_file", "tenant { name: 'a' Tokens: 'x1' }", "Tokens", "token"),
        ("ssl_config_file", "client_verfiy: true", "client_verfiy", "client_verify"),
        ("monitoring_config_file", "prometheus_config { enabled: true }", "enabled", "enable"),
    ],
)
def test_an_unknown_field_is_named_with_the_nearest(refusal, flag, text, typed, nearest):
    Path("file").write_text(f"# Ours\r\n{text}")
    assert f"line 2 has the unknown field '{typed}'; did you mean '{nearest}'?" in refusal(
        f"--{flag}=file"
    )


@pytest.mark.parametrize(
    ("typed", "nearest"),
    [
        ("--tenant_file=hidden", "--tenants_file"),
        ("--token-file=hidden", "--token_file"),
        ("--enable_profile", "--enable_profiler"),
    ],
)
def test_so_is_an_unknown_flag(refusal, typed, nearest):
    said = refusal(typed)
    assert f"did you mean '{nearest}'?\n" in said and "hidden" not in said


def test_placeholders_are_no_tokens(refusal, serve):
    manuals = ["...", "a-long-random-secret", "TOKEN"]
    usual = ["<token>", "${API_KEY}", "$API_KEY", "{{.Token}}", "xxxx", "****", "CHANGE_ME"]
    for token in (*manuals, *usual, "your-token-here"):
        Path("tokens").write_text(f"9f2c41d7\n{token}\n")
        assert "line 2 of 'tokens': a token is a placeholder" in refusal("--token_file=tokens")
    Path("tenants").write_text("tenant { name: 'a' token: '...' }")
    assert "placeholder" in refusal("--tenants_file=tenants")
    real = ["$2b$12$Qx/.k9", "<k9#Lm>", "eyJh.eyJz.c2ln", "q83vEjRWeJA=", "token-7f3a"]
    Path("tokens").write_text("\n".join(real))
    server = serve("--token_file=tokens")
    assert {server.http("/metrics", token=token)[0] for token in real} == {200}


def pings_answered(target, count):
    """Pings over HTTP/2 with no call open, and counts the answers before the server's goodbye."""
    settings, ping, go_away, ack = 4, 6, 7, 1

    def frame(kind, flags=0, content=b""):
        return len(content).to_bytes(3, "big") + bytes([kind, flags, 0, 0, 0, 0]) + content

    host, port = target.rsplit(":", 1)
    with socket.create_connection((host, int(port)), 60) as peer, peer.makefile("rb") as replies:
        peer.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(settings))
        for answered in range(count):
            peer.sendall(frame(ping, content=bytes(8)))
            while (head := replies.read(9))[3:5] != bytes([ping, ack]):
                if not head or head[3] == go_away:
                    return answered
                replies.read(int.from_bytes(head[:3], "big"))
            replies.read(8)
    return count


def test_a_client_may_ping_unless_the_operator_forbids_it(serve):
    assert pings_answered(serve().target, 20) == 20
    strict = serve("--grpc_channel_arguments=grpc.keepalive_permit_without_calls=0")
    assert pings_answered(strict.target, 20) < 20


def test_channel_arguments_replace_the_servers_own(serve, refusal):
    server = serve(
        "--grpc_channel_arguments=grpc.primary_user_agent=a=b,grpc.max_receive_message_length=9999"
    )
    x = ops.placeholder("float32")
    y = x + 1.0
    with tw.Session(server.target) as session:
        assert session.run(y, {x: 1}) == 2
        with refused("RESOURCE_EXHAUSTED"):
            session.run(y, {x: np.ones(5000, np.float32)})
    assert "NAME=VALUE" in refusal("--grpc_channel_arguments=grpc.keepalive_time_ms")
