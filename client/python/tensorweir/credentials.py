"""What a client shows to a server, and whom it trusts."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import grpc

from tensorweir.model_files import StrPath

_PLAIN_SCHEME = "grpc://"  # TensorFlow writes a target so.
_TLS_SCHEME = "grpcs://"


def _read_pem(path: StrPath) -> bytes | None:
    if not path:
        return None
    text = Path(path).read_bytes().removeprefix(b"\xef\xbb\xbf")
    if b"-----BEGIN " not in text:
        raise ValueError(f"{os.fspath(path)!r} is not a PEM file")
    return text


@dataclass(frozen=True, kw_only=True)
class Credentials:
    """Paths of files. Any of the last three turns TLS on, as a target with "grpcs://" does.

    `tls_ca` has the authorities that may sign the server's certificate, in place of the usual ones.
    """

    token_file: StrPath = ""
    tls_ca: StrPath = ""
    tls_cert: StrPath = ""
    tls_key: StrPath = ""

    @classmethod
    def from_environment(cls) -> Self:
        """From the variables TENSORWEIR_TOKEN_FILE, TENSORWEIR_TLS_CA and so on."""
        names = [field.name for field in fields(cls)]
        return cls(**{name: os.environ.get(f"TENSORWEIR_{name.upper()}", "") for name in names})

    def read_token(self) -> str:
        """The first in `token_file`, or without one that of TENSORWEIR_TOKEN, if any."""
        if not self.token_file:
            return os.environ.get("TENSORWEIR_TOKEN", "")
        for line in Path(self.token_file).read_text("utf-8-sig").splitlines():
            if line.strip() and not line.strip().startswith("#"):
                return line
        raise ValueError(f"{os.fspath(self.token_file)!r} has no token")

    def open_channel(self, target: str, options: Sequence[tuple[str, int]]) -> grpc.Channel:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("a client's certificate and its key go together")
        target = target.removeprefix(_PLAIN_SCHEME)
        if not (self.tls_ca or self.tls_cert or target.startswith(_TLS_SCHEME)):
            return grpc.insecure_channel(target, options)
        texts = map(_read_pem, (self.tls_ca, self.tls_key, self.tls_cert))
        tls = grpc.ssl_channel_credentials(*texts)
        return grpc.secure_channel(target.removeprefix(_TLS_SCHEME), tls, options)
