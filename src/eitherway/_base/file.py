"""An image or a PDF, as a decision's argument."""

import hashlib
from typing import Any, Self

from pydantic_core import core_schema

MAX_FILE_BYTES = 20 * 2**20
PDF = "application/pdf"
COMMON_IMAGES = ("image/jpeg", "image/png", "image/gif", "image/webp")


class File:
    """An image or a PDF for the model to look at. The log keeps its type, size and hash.

    Args:
        data: Its bytes, up to 20 MB.
        media_type: `application/pdf`, or an image's, such as `image/png`.
    """

    __slots__ = ("_data", "_media_type", "_sha256")

    def __init__(self, data: bytes, media_type: str) -> None:
        if not isinstance(data, bytes | bytearray | memoryview):
            raise TypeError(
                f"A File takes bytes, not {type(data).__name__}. Use path.read_bytes()."
            )
        if not 0 < len(data) <= MAX_FILE_BYTES:
            raise ValueError(
                f"A File must hold from 1 byte to {MAX_FILE_BYTES >> 20} MB, not {len(data):,} "
                "bytes. Scale the image down, or split the PDF."
            )
        media_type = str(media_type).partition(";")[0].strip().lower().replace("/jpg", "/jpeg")
        if media_type != PDF and not media_type.startswith("image/"):
            raise ValueError(
                f"A File is an image, such as 'image/png', or {PDF!r}, not {media_type!r}. Pass "
                "text as a str."
            )
        self._data, self._media_type = bytes(data), media_type
        self._sha256 = hashlib.sha256(data).hexdigest()

    @property
    def data(self) -> bytes:
        return self._data

    @property
    def media_type(self) -> str:
        return self._media_type

    def __eq__(self, other: object) -> bool:
        return isinstance(other, File) and describe(self) == describe(other)

    def __hash__(self) -> int:
        return hash(self._sha256)

    def __repr__(self) -> str:
        return f"File({len(self._data):,} bytes, {self._media_type!r})"

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        """Serialise a File without its bytes when it is a field of a pydantic model."""
        written = core_schema.plain_serializer_function_ser_schema(describe, when_used="json")
        return core_schema.is_instance_schema(cls, serialization=written)


def describe(file: File) -> dict[str, Any]:
    return {"media_type": file.media_type, "size": len(file.data), "sha256": file._sha256}
