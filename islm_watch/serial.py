"""JSON for jobs, outcomes and stored objects, keeping each number's digits exactly."""

from decimal import Decimal
from functools import cache
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

_encoder = msgspec.json.Encoder(decimal_format="number")


def to_json(value: object, *, indent: int = 0) -> str:
    encoded = _encoder.encode(value)
    return (msgspec.json.format(encoded, indent=indent) if indent else encoded).decode()


def from_json(text: str | bytes, shape: type[T]) -> T:
    """Decode and validate; raises `msgspec.DecodeError`."""
    decoded: T = _decoder(shape).decode(text)  # type: ignore[arg-type]
    return decoded


@cache
def _decoder(shape: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape, float_hook=Decimal)
