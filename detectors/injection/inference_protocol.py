"""The Open Inference Protocol's REST messages, as far as a text classifier needs them."""

from typing import Generic, TypeVar

from msgspec import Struct

BUNDLED_MODEL = "gatewright"
INPUT = "text"
OUTPUT = "logits"

Element = TypeVar("Element")


class Tensor(Struct, Generic[Element]):
    name: str
    shape: list[int]
    datatype: str
    data: list[Element | list[Element]]  # the protocol allows both flat and nested

    def column(self) -> list[Element] | None:
        """The elements, if the shape is [n] or [n, 1] and the data agrees."""
        flat = [each for row in self.data for each in (row if isinstance(row, list) else [row])]
        return flat if self.shape in ([len(flat)], [len(flat), 1]) else None


class RequestedOutput(Struct):
    name: str


class Request(Struct, omit_defaults=True):
    inputs: list[Tensor[str]]
    outputs: list[RequestedOutput] = []
    id: str | None = None


class Parameters(Struct):
    digest: str | None = None  # of the model; only Gatewright's own service gives it


class Response(Struct, omit_defaults=True):
    model_name: str
    outputs: list[Tensor[float]]
    parameters: Parameters | None = None
    id: str | None = None
