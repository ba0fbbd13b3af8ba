"""Opens a file as text, whichever encoding it was saved in."""

import codecs
import contextlib
import io
import math
import os
from collections.abc import Callable, Iterator
from typing import IO, TextIO

from eitherway._base.notices import logger
from eitherway._base.problem import Problem
from eitherway._base.wording import printable
from eitherway._files.binary import BLOCK_BYTES, File, open_bytes

# In order of preference. Given every encoding that it knows, charset-normalizer guesses wrong.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"SQLite format")  # ZIP or .xlsx, .xls, SQLite.


@contextlib.contextmanager
def open_text(
    file: File,
    *,
    encoding: str | None = None,
    errors: str = "strict",
    max_bytes: int | None = None,
    name: str | None = None,
    warn: Callable[[str], object] | None = None,
) -> Iterator[TextIO]:
    """Open a file in UTF-8, UTF-16 or Windows-1252 as a text stream that `seek(0)` rewinds.

    Raises `Problem` if the file is too big or is not text, and from inside the block if a byte
    cannot be decoded. The messages name `--encoding`, so your command should take that option.

    Args:
        file: A path, which may be a pipe's, or a seekable binary stream, which is left open.
        encoding: The user's choice. By default it is detected.
        errors: As for `open`.
        name: What messages call the file. By default, its path.
        warn: Takes the warning that the file is not Unicode. By default it goes to the
            `eitherway` logger, and so to stderr.
    """
    name = name or (os.fspath(file) if isinstance(file, str | os.PathLike) else "The file")
    warn = warn or (lambda message: logger.warning("eitherway: %s", printable(message)))
    with open_bytes(file, name, max_bytes) as data:
        _refuse_unless_text(data.read(16), name, encoding)
        chosen = encoding or _encoding_of(data)
        if chosen == "cp1252" and not encoding:
            warn(
                f"{name} is not UTF-8, so it was read as Windows-1252. If its letters look wrong, "
                "give --encoding, such as cp1251. To find a stray byte, give --encoding utf-8."
            )
        text = _decoded(data, chosen, errors)
        try:
            yield text
        except UnicodeError as error:
            if isinstance(error, UnicodeEncodeError):  # From the caller's own output.
                raise
            raise Problem(
                f"{name}: line {_first_bad_line(text)} is not valid {chosen.replace('_', '-')}. "
                "Correct that line, or give the file's --encoding, such as cp1252 or cp1251."
            ) from None
        finally:
            text.detach()  # Or the wrapper would close the caller's stream.


def _refuse_unless_text(start: bytes, name: str, encoding: str | None) -> None:
    if start.startswith(_NOT_TEXT):
        raise Problem(
            f"{name} is a workbook, an archive or a database, not text. Unpack it, or export it "
            "as CSV."
        )
    # ASCII with a zero byte in its first character is UTF-16 or UTF-32, in an unknown order.
    if not encoding and b"\0" in start[:2] and start[:4].isascii():
        raise Problem(
            f"{name} is not text, or has no byte order mark. Save it as UTF-8, or give "
            "--encoding, such as utf-16-le."
        )


def _encoding_of(data: IO[bytes]) -> str:
    from charset_normalizer import from_bytes

    # The library holds all its input in memory, so it gets one block: the first that is not ASCII.
    data.seek(0)
    while (block := bytearray(data.read(BLOCK_BYTES))) and block.isascii():
        pass
    while not block[-1:].isascii() and len(block) < 16 * BLOCK_BYTES and (more := data.read(4)):
        block += more  # Or the block could end in the middle of a character.
    # No threshold: the library's score for odd text took UTF-8's "£5" for Windows-1252.
    matches = from_bytes(block, cp_isolation=_ENCODINGS, threshold=math.inf)
    possible = [name for match in matches for name in match.could_be_from_charset]
    # If no encoding fits, reading as UTF-8 fails at the line to blame.
    return min(possible, key=_ENCODINGS.index, default="utf_8")


def _decoded(data: IO[bytes], encoding: str, errors: str) -> io.TextIOWrapper:
    data.seek(0)
    try:
        is_utf_8 = codecs.lookup(encoding).name == "utf-8"
        "".encode(encoding)  # Refuses a codec that is not for text, such as base64.
    except (LookupError, ValueError):
        raise Problem(f"{encoding!r} is not an encoding. Try utf-8, cp1252 or cp1251.") from None
    return io.TextIOWrapper(data, "utf-8-sig" if is_utf_8 else encoding, errors)


def _first_bad_line(text: io.TextIOWrapper) -> int:
    text.seek(0)
    text.reconfigure(errors="replace")
    with contextlib.suppress(UnicodeError):  # UTF-16 with no byte order mark fails even so.
        return next((number for number, line in enumerate(text, 1) if "\ufffd" in line), 1)
    return 1
