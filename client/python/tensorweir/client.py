"""The connection to a server, its errors, and the RPCs that need no session."""

import functools
import os
import re
import secrets
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import grpc
import numpy as np

from tensorweir import example_files, model_files, request_encoding, values
from tensorweir.attrs import encode_attrs
from tensorweir.credentials import Credentials
from tensorweir.reply_decoding import Reply
from tensorweir.sources import Source
from tensorweir.v1 import inspection_pb2, jobs_pb2, models_pb2, serving_pb2, tenants_pb2
from tensorweir.v1 import session_pb2 as pb
from tensorweir.v1.graph_service_pb2_grpc import GraphServiceStub

DEFAULT_TARGET = "127.0.0.1:8500"

_CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    # Without a pool of its own, a channel would share its socket with every other client.
    ("grpc.use_local_subchannel_pool", 1),
    # A window that is wide from the start lets a large reply arrive without pauses or pings.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 16 << 20),
    ("grpc.http2.max_frame_size", 4 << 20),
    ("grpc.enable_channelz", 0),
)
_KEPT_HEAP_BYTES = 32 << 20
_MAX_ROUTE_BYTES = 256
_UNPRINTABLE = re.compile(b"[^!-~]")


class Error(Exception):
    """A failed call: its `grpc.StatusCode` and the server's message.

    If the message is about a node that this program made, `source` is the line that made it.
    """

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.source: Source | None = None

    @classmethod
    def from_number(cls, number: int, message: str) -> Self:
        return cls(next(code for code in grpc.StatusCode if code.value[0] == number), message)

    def __str__(self) -> str:
        text = f"{self.code.name}: {self.message}"
        if self.source is None:
            return text
        return f"{text}\nThe node was made at {self.source}\n    {self.source.code}".rstrip()


def new_session_name() -> str:
    """A proxy routes by the name, so it must be known before the first call."""
    return f"session-{secrets.token_hex(8)}"


def _encode_predict(
    model: str, inputs: Mapping[str, object], outputs: Sequence[str], choice: Mapping[str, Any]
) -> bytes:
    request = serving_pb2.PredictRequest(model=model, outputs=outputs, raw=True, **choice)
    return request_encoding.encode_predict(request, inputs)


def _encoded_methods(channel: Any) -> dict[str, Any]:
    """The variants of these methods that take `request_encoding`'s bytes, and give a Reply."""
    methods = (
        ("Predict", channel.unary_unary, serving_pb2.PredictResponse),
        ("Run", channel.unary_unary, pb.RunResponse),
        ("RunStream", channel.stream_stream, pb.RunStreamResponse),
    )
    return {
        f"Encoded{name}": bind(
            f"/tensorweir.v1.GraphService/{name}",
            response_deserializer=functools.partial(Reply.decode, response),
            _registered_method=True,
        )
        for name, bind, response in methods
    }


class _Requests:
    """Remembers why a stream of requests broke off, which gRPC would only log."""

    def __init__(self, requests: Iterable[object]) -> None:
        self._requests = requests
        self.failure: Exception | None = None

    def __iter__(self) -> Iterator[object]:
        try:
            yield from self._requests
        except Exception as failure:
            self.failure = failure
            raise


class Client:
    """A connection. Use it in a `with` block, or call `close`."""

    def __init__(
        self,
        target: str = DEFAULT_TARGET,
        *,
        token: str | None = None,
        credentials: Credentials | None = None,
    ) -> None:
        """`target` is HOST:PORT, grpc://HOST:PORT, unix:PATH, or grpcs://HOST:PORT for TLS.

        `token` takes the place of that of `credentials`, which by default are the environment's.
        """
        self.target = target
        credentials = credentials or Credentials.from_environment()
        token = (credentials.read_token() if token is None else token).strip()
        self._headers = [("authorization", f"Bearer {token}")] if token else []
        self._route = ""  # The session of the calls whose request names none.
        self._channel = credentials.open_channel(target, _CHANNEL_OPTIONS)
        self._stub = GraphServiceStub(self._channel)
        self._methods = vars(self._stub) | _encoded_methods(self._channel)
        self._is_closed = False
        # glibc's heap keeps freed memory up to twice the largest block that it has ever freed.
        # Until that is large, each call takes page faults for all the copies of its message.
        np.empty(_KEPT_HEAP_BYTES // 2, np.uint8)

    def close(self) -> None:
        self._is_closed = True
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _metadata(self, request: object, route: str = "") -> list[tuple[str, str]]:
        # The session of a job for fine-tuning has the job's name.
        session = (
            route or getattr(request, "session", "") or self._route or getattr(request, "job", "")
        )
        if not session:
            return self._headers
        # It has only to be the same in each call and client, and a header cannot hold every name.
        route = _UNPRINTABLE.sub(b"_", session.encode()[:_MAX_ROUTE_BYTES]).decode()
        return [*self._headers, ("tensorweir-session", route)]

    def _check_is_open(self) -> None:
        if self._is_closed:
            what = f"session {self._route!r}" if self._route else f"the client of {self.target}"
            raise Error(
                grpc.StatusCode.FAILED_PRECONDITION,
                f"{what} is closed, by close() or the end of its `with` block; open a new one",
            ) from None

    def _locate(self, error: Error) -> Error:
        """Returns `error`, to which a session adds its `source`."""
        return error

    def _call(self, method: str, request: object, route: str = "") -> Any:
        self._check_is_open()
        try:
            return self._methods[method](request, metadata=self._metadata(request, route))
        except grpc.RpcError as error:
            self._check_is_open()
            raise self._locate(Error(error.code(), error.details())) from None

    def _upload(self, method: str, requests: Iterable[object], route: str = "") -> Any:
        watched = _Requests(requests)
        try:
            return self._call(method, iter(watched), route)
        except Error as error:
            raise watched.failure or error from None

    def _replies(self, method: str, request: object) -> Generator[Any, None, None]:
        """Starts the call at the first `next`, and cancels it if it is closed before the end."""
        self._check_is_open()
        call = self._methods[method](request, metadata=self._metadata(request))
        try:
            yield from call
        except grpc.RpcError as error:
            self._check_is_open()
            raise self._locate(Error(error.code(), error.details())) from None
        finally:
            call.cancel()

    def _exchange(self, method: str, requests: Iterable[object]) -> Generator[Any, None, None]:
        watched = _Requests(requests)
        try:
            yield from self._replies(method, iter(watched))
        except Error as error:
            raise watched.failure or error from None

    def run_op(self, op: str, *inputs: object, **attrs: object) -> list[values.Array]:
        """Runs one op at once, and returns its outputs."""
        tensors = [values.to_tensor(value) for value in inputs]
        request = pb.RunOpRequest(op=op, inputs=tensors, attr=encode_attrs(attrs), raw=True)
        return [values.from_tensor(tensor) for tensor in self._call("RunOp", request).outputs]

    def list_ops(self, *names: str) -> list[pb.OpInfo]:
        """Describes the named ops, or all."""
        return list(self._call("ListOps", pb.ListOpsRequest(names=names)).ops)

    def list_devices(self) -> list[pb.Device]:
        return list(self._call("ListDevices", pb.ListDevicesRequest()).devices)

    def list_sessions(self) -> list[pb.SessionInfo]:
        return list(self._call("ListSessions", pb.ListSessionsRequest()).sessions)

    def close_session(self, name: str) -> None:
        """Closes any session, even a durable one, and removes what was saved of it."""
        self._call("CloseSession", pb.CloseSessionRequest(session=name))

    def list_models(self) -> list[serving_pb2.ServedModel]:
        return list(self._call("ListModels", serving_pb2.ListModelsRequest()).models)

    def predict(
        self, model: str, inputs: Mapping[str, object], outputs: Sequence[str] = (), **choice: Any
    ) -> dict[str, values.Array]:
        """Calls a model that is served. `choice` may have a `signature`, `version` or `label`.

        An array or a NumPy scalar must have the model's type. Other values are converted to it.
        """
        reply = self._call("EncodedPredict", _encode_predict(model, inputs, outputs, choice))
        return {name: reply.array(name) for name in reply.names()}

    def profile_served(
        self,
        model: str,
        inputs: Mapping[str, object],
        outputs: Sequence[str] = (),
        *,
        warmup_runs: int = 0,
        chrome_trace: bool = False,
        step_stats: bool = False,
        **choice: Any,
    ) -> inspection_pb2.ProfileResponse:
        """Calls a model of this tenant's as `predict` does, and returns each node's time."""
        request = inspection_pb2.ProfileRequest(
            predict=serving_pb2.PredictRequest.FromString(
                _encode_predict(model, inputs, outputs, choice)
            ),
            warmup_runs=warmup_runs,
            chrome_trace=chrome_trace,
            step_stats=step_stats,
        )
        reply: inspection_pb2.ProfileResponse = self._call("Profile", request)
        return reply

    def unpublish(self, model: str) -> None:
        self._call("Unpublish", serving_pb2.UnpublishRequest(model=model))

    def usage(self) -> dict[str, tenants_pb2.TenantUsage]:
        """What this tenant holds and has used, or for an administrator every tenant."""
        tenants = self._call("GetUsage", tenants_pb2.GetUsageRequest()).tenants
        return {usage.tenant: usage for usage in tenants}

    def inspect(
        self, path: model_files.StrPath, *, on_server: bool = False, **options: Any
    ) -> models_pb2.ModelInfo:
        """Describes a model without running any of it. `options` are LoadRequest's."""
        request = models_pb2.LoadRequest(path=os.fspath(path), **options)
        requests = [request] if on_server else model_files.with_files(request)
        info: models_pb2.ModelInfo = self._upload("Inspect", requests)
        return info

    def fine_tune(
        self,
        model: model_files.StrPath,
        data: model_files.StrPath,
        *,
        validation_data: model_files.StrPath = "",
        on_server: bool = False,
        precision: str = "",
        max_length: int = 0,
        **options: Any,
    ) -> jobs_pb2.Job:
        """Starts a job that learns the labels of `data`. `options` are FineTuneRequest's.

        With `served`, the job trains an adapter on that model, and `model` must be empty.
        """
        request = jobs_pb2.FineTuneRequest(**options)
        request.job = request.job or f"job-{secrets.token_hex(4)}"
        request.model.path = os.fspath(model)
        request.model.precision, request.model.max_length = precision, max_length
        request.data.path = os.fspath(data)
        request.validation_data.path = os.fspath(validation_data)
        requests = [request] if on_server else example_files.with_model_and_examples(request)
        job: jobs_pb2.Job = self._upload("FineTune", requests, request.job)
        return job

    def list_jobs(self) -> list[jobs_pb2.Job]:
        return list(self._call("ListJobs", jobs_pb2.ListJobsRequest()).jobs)

    def get_job(self, job: str, tenant: str = "") -> jobs_pb2.Job:
        """Describes a job, with its history. Only an administrator may name another `tenant`."""
        found: jobs_pb2.Job = self._call("GetJob", jobs_pb2.JobRequest(job=job, tenant=tenant))
        return found

    def watch_job(self, job: str, tenant: str = "") -> Generator[jobs_pb2.Job, None, None]:
        """Yields the job as it changes, until it has ended. Closing this leaves it running."""
        return self._replies("WatchJob", jobs_pb2.JobRequest(job=job, tenant=tenant))

    def wait_for_job(self, job: str, tenant: str = "") -> jobs_pb2.Job:
        """Returns the job once it has ended, and raises its error if it has failed."""
        (ended,) = deque(self.watch_job(job, tenant), maxlen=1)
        if ended.state == jobs_pb2.Job.FAILED:
            raise self._locate(Error.from_number(ended.error_code, ended.error_message))
        return ended

    def cancel_job(self, job: str, tenant: str = "") -> jobs_pb2.Job:
        ended: jobs_pb2.Job = self._call("CancelJob", jobs_pb2.JobRequest(job=job, tenant=tenant))
        return ended
