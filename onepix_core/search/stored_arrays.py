"""NumPy arrays as fields of stored records: arrays in memory, lists or data URIs in JSON."""

import base64
import io
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from PIL import Image
from pydantic import GetPydanticSchema
from pydantic_core import core_schema

from onepix_core.arrays import Floats, Ints, Pixels
from onepix_core.images.encoding import jpeg_uri, png_uri

MAX_STORED_SIDE = 4096
HEAT_CELLS = 32


def _stored(read: Callable[[Any], Any], write: Callable[[Any], Any]) -> GetPydanticSchema:
    def validate(value: Any) -> Any:
        try:
            return value if isinstance(value, np.ndarray) else read(value)
        except (
            TypeError,
            AttributeError,
            OverflowError,
            OSError,
            SyntaxError,
            Image.DecompressionBombError,
        ) as error:
            raise ValueError(str(error)) from error

    serializer = core_schema.plain_serializer_function_ser_schema(write, when_used="json")
    return GetPydanticSchema(
        lambda *_: core_schema.no_info_plain_validator_function(validate, serialization=serializer)
    )


def _read_picture(uri: str) -> Pixels:
    picture = Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2])), formats=["PNG", "JPEG"])
    if max(picture.size) > MAX_STORED_SIDE:
        raise ValueError("the image is too large")
    return np.array(picture.convert("RGB"))


def _read_logits(values: list[float]) -> Floats:
    return np.asarray_chkfinite(values, np.float64).reshape(len(values))


def _read_heat(text: str) -> Pixels:
    return np.frombuffer(base64.b64decode(text), np.uint8).reshape(HEAT_CELLS, HEAT_CELLS)


EditRows = Annotated[Ints, _stored(lambda rows: np.array(rows, np.int64).reshape(len(rows), 5), np.ndarray.tolist)]
Logits = Annotated[Floats, _stored(_read_logits, np.ndarray.tolist)]
Picture = Annotated[Pixels, _stored(_read_picture, png_uri)]
Preview = Annotated[Pixels, _stored(_read_picture, jpeg_uri)]
"""A picture that is only for looking at, so it need not be stored exactly."""
HeatMap = Annotated[Pixels, _stored(_read_heat, lambda heat: base64.b64encode(heat.tobytes()).decode())]
