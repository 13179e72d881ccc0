"""Requests and answers of the Open Inference Protocol."""

import re
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, Field, PrivateAttr
from starlette.requests import Request
from starlette.responses import Response

from mercer.arrays import Array
from mercer.errors import InvalidInput, UnreadableInput
from mercer_service.wire.answers import JSON, to_json
from mercer_service.wire.bodies import decode_body, header
from mercer_service.wire.route import BodyRoute, from_json
from mercer_service.wire.tensors import Tensor, decode_tensors, encode_tensor

_JSON_LENGTH = "Inference-Header-Content-Length"


class OutputParameters(BaseModel):
    binary_data: bool | None = None
    classification: int = Field(0, le=0, description="Not supported: ask for `probabilities`.")


class RequestedOutput(BaseModel):
    name: str
    parameters: OutputParameters | None = None


class InferenceParameters(BaseModel):
    binary_data_output: bool = False


class InferenceRequest(BaseModel):
    """The protocol lets clients add parameters, so unknown ones are ignored."""

    id: str | None = None
    inputs: list[Tensor] = Field(min_length=1, description="One matrix, or one tensor a column.")
    outputs: list[RequestedOutput] | None = Field(None, description="By default, all of them.")
    parameters: InferenceParameters | None = None
    _binary: memoryview = PrivateAttr()

    @classmethod
    def decode(cls, content: bytes, json_length: str) -> Self:
        length = json_length or str(len(content))
        if not re.fullmatch(r"[0-9]{1,15}", length) or int(length) > len(content):
            raise UnreadableInput(
                "invalid_tensor", f"`{_JSON_LENGTH}` must be the size of the body's JSON in bytes."
            )
        request = from_json(content[: int(length)], cls)
        request._binary = memoryview(content)[int(length) :]
        return request

    def arrays(self) -> dict[str, Array]:
        return decode_tensors(self.inputs, self._binary)

    def encodings(self, available: list[str]) -> dict[str, bool]:
        """The outputs to send, each with whether it is to be binary."""
        default = self.parameters is not None and self.parameters.binary_data_output
        if not self.outputs:
            return dict.fromkeys(available, default)
        chosen = {}
        for output in self.outputs:
            if output.name not in available:
                raise InvalidInput(
                    "unknown_output",
                    f"The model has no output {output.name!r}. It has: {', '.join(available)}.",
                )
            binary = output.parameters and output.parameters.binary_data
            chosen[output.name] = default if binary is None else bool(binary)
        return chosen


class InferenceAnswer(BaseModel):
    model_name: str
    model_version: str
    id: str | None = None
    parameters: dict[str, str] | None = Field(None, description="`warnings`, if there are any.")
    outputs: list[Tensor]


class InferenceRoute(BodyRoute):
    """The body is JSON whatever its `Content-Type`, and binary tensors may follow it."""

    def check_query(self, request: Request) -> None:
        """The protocol's clients may add parameters for a gateway on the way."""

    async def read(self, request: Request, model: type[Any]) -> Any:
        json_length = header(request, _JSON_LENGTH.lower().encode())
        return await decode_body(request, model.decode, json_length)


def inference_response(
    fields: Mapping[str, Any], arrays: Mapping[str, Array], encodings: Mapping[str, bool]
) -> Response:
    encoded = [encode_tensor(name, arrays[name], binary) for name, binary in encodings.items()]
    text = to_json({**fields, "outputs": [tensor for tensor, _ in encoded]})
    if not any(encodings.values()):
        return Response(text, media_type=JSON)
    content = b"".join([text, *(binary for _, binary in encoded)])
    return Response(content, 200, {_JSON_LENGTH: str(len(text))}, "application/octet-stream")
