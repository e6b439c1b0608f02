"""The clients of the kserve package. They run in a process of their own, because their messages
have the same full names as tritonclient's."""

import asyncio

import grpc
import numpy as np
import pytest
from kserve import InferenceGRPCClient, InferenceRESTClient, InferInput, InferRequest, RESTConfig
from kserve.protocol.grpc import grpc_predict_v2_pb2, grpc_predict_v2_pb2_grpc


def request_for(doubler, is_binary):
    name, shape = doubler
    x = InferInput("x", shape, "FP32")
    x.set_data_from_numpy(np.arange(6, dtype="float32").reshape(shape), binary_data=is_binary)
    return InferRequest(name, [x], request_id="7")


def check(response, doubler):
    name, shape = doubler
    assert (response.model_name, response.id) == (name, "7")
    np.testing.assert_array_equal(response.outputs[0].as_numpy(), 2 * np.arange(6).reshape(shape))


@pytest.mark.parametrize("is_binary", [False, True])
def test_grpc(server, doubler, is_binary):
    async def call():
        async with InferenceGRPCClient(server.target) as client:
            assert await client.is_server_live() and await client.is_server_ready()
            assert await client.is_model_ready(doubler[0])
            return await client.infer(request_for(doubler, is_binary))

    check(asyncio.run(call()), doubler)


@pytest.mark.parametrize("is_binary", [False, True])
def test_rest(server, doubler, is_binary):
    url = f"http://127.0.0.1:{server.rest_port}"

    async def call():
        async with InferenceRESTClient(RESTConfig(protocol="v2")) as client:
            assert await client.is_server_live(url) and await client.is_server_ready(url)
            assert await client.is_model_ready(url, doubler[0])
            assert not await client.is_model_ready(url, "absent")
            return await client.infer(url, request_for(doubler, is_binary), doubler[0])

    check(asyncio.run(call()), doubler)


def test_its_own_form_of_load_and_unload(server):
    messages = grpc_predict_v2_pb2
    with grpc.insecure_channel(server.target) as channel:
        stub = grpc_predict_v2_pb2_grpc.GRPCInferenceServiceStub(channel)
        reply = stub.RepositoryModelUnload(messages.RepositoryModelUnloadRequest(model_name="onnx"))
        assert (
            reply.isUnloaded and not stub.ModelReady(messages.ModelReadyRequest(name="onnx")).ready
        )
        reply = stub.RepositoryModelLoad(messages.RepositoryModelLoadRequest(model_name="onnx"))
        assert reply.isLoaded and stub.ModelReady(messages.ModelReadyRequest(name="onnx")).ready
