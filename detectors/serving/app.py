"""The service's routes. No passage is ever logged, or repeated in an error."""

import asyncio
from importlib.metadata import version

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from gatewright.detectors.injection import inference_protocol as protocol
from gatewright.detectors.injection.classifier import ClassifierError
from gatewright.detectors.serving.batcher import Batcher, Limits, QueueFull
from gatewright.detectors.serving.model import Model

MAX_REQUEST_BYTES = 4 << 20
MAX_PASSAGES = 256
MAX_PASSAGE_LENGTH = 40_000  # characters: more than the screen ever cuts out


def application(model: Model, limits: Limits) -> Starlette:
    batcher = Batcher(model.logits, limits)

    def check_name(request: Request) -> None:
        if request.path_params["model"] != model.name:
            raise HTTPException(404, f"the only model here is {model.name}")

    async def server(_: Request) -> Response:
        return _json({"name": "gatewright", "version": version("gatewright"), "extensions": []})

    async def health(_: Request) -> Response:
        return _json({"live": True, "ready": True})  # nothing is served before the model has run once

    async def ready(request: Request) -> Response:
        check_name(request)
        return _json({"name": model.name, "ready": True})

    async def metadata(request: Request) -> Response:
        check_name(request)
        inputs = [{"name": protocol.INPUT, "datatype": "BYTES", "shape": [-1, 1]}]
        outputs = [{"name": protocol.OUTPUT, "datatype": "FP32", "shape": [-1, 1]}]
        return _json({"name": model.name, "platform": "onnx_onnxv1", "inputs": inputs, "outputs": outputs})

    async def infer(request: Request) -> Response:
        check_name(request)
        question = _question(await _body(request, limits.deadline))
        logits = await _logits(batcher, _passages(question))
        output = protocol.Tensor[float](protocol.OUTPUT, [len(logits), 1], "FP32", [*logits])
        return _json(protocol.Response(model.name, [output], protocol.Parameters(model.digest), question.id))

    routes = [
        Route("/v2", server),
        Route("/v2/health/live", health),
        Route("/v2/health/ready", health),
        Route("/v2/models/{model}", metadata),
        Route("/v2/models/{model}/ready", ready),
        Route("/v2/models/{model}/infer", infer, methods=["POST"]),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _refusal})


async def _body(request: Request, seconds: float) -> bytearray:
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_REQUEST_BYTES:
                    raise HTTPException(413, f"a request may take {MAX_REQUEST_BYTES >> 20} MiB at most")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the request did not arrive in time") from None
    return body


def _question(body: bytearray) -> protocol.Request:
    try:
        return msgspec.json.decode(body, type=protocol.Request)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"not an inference request: {error}") from None


def _passages(question: protocol.Request) -> list[str]:
    if [(each.name, each.datatype) for each in question.inputs] != [(protocol.INPUT, "BYTES")]:
        raise HTTPException(400, f"the only input is `{protocol.INPUT}`, of datatype BYTES")
    if any(each.name != protocol.OUTPUT for each in question.outputs):
        raise HTTPException(400, f"the only output is `{protocol.OUTPUT}`")
    passages = question.inputs[0].column()
    if passages is None:
        raise HTTPException(400, "the shape must be [n] or [n, 1], for n strings")
    if len(passages) > MAX_PASSAGES:
        raise HTTPException(413, f"a request may hold {MAX_PASSAGES} passages at most")
    if any(len(passage) > MAX_PASSAGE_LENGTH for passage in passages):
        raise HTTPException(413, f"a passage may have {MAX_PASSAGE_LENGTH:,} characters at most")
    return passages


async def _logits(batcher: Batcher, passages: list[str]) -> list[float]:
    try:
        return await batcher.logits(passages)
    except QueueFull:
        raise HTTPException(503, "the queue is full", {"Retry-After": "1"}) from None
    except TimeoutError:
        raise HTTPException(504, f"no answer within {batcher.limits.deadline:g} s") from None
    except ClassifierError as error:
        raise HTTPException(500, str(error)) from None
    except Exception as error:  # left to uvicorn, its message would be logged, and it may quote a passage
        raise HTTPException(500, f"the model failed ({type(error).__name__})") from None


async def _refusal(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    body = msgspec.json.encode({"error": error.detail})
    return Response(body, error.status_code, error.headers, "application/json")


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")
