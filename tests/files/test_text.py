import io

import pytest

from eitherway.plugin import Problem, open_text

PLAIN = b"a line of plain text\n" * 50_000


def read(data, **options):
    """The text, and the warnings."""
    warnings = []
    with open_text(io.BytesIO(data), warn=warnings.append, **options) as text:
        return text.read(), warnings


@pytest.mark.parametrize("text", ["text\n£5\n", "é", "¯\\_(ツ)_/¯ \x1b[2J", "x" + "😀" * 40_000])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read_without_a_warning_however_short_or_odd(text, encoding):
    assert read(text.encode(encoding)) == (text, [])


@pytest.mark.parametrize("before", [b"", PLAIN], ids=["at the start", "late"])
def test_windows_1252_is_read_with_a_warning(before):
    text, (warning,) = read(before + "£5 × ½".encode("cp1252"))
    assert text.endswith("£5 × ½")
    assert "Windows-1252" in warning
    assert "--encoding" in warning


def test_a_stray_byte_late_in_a_utf_8_file_is_refused_with_its_line():
    with pytest.raises(Problem, match=r"line 50002 is not valid utf-8.*--encoding"):
        read("Café\n".encode() + PLAIN + b"Caf\xe9\n")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"ok\n\x81\x8d", {}, "line 2.*--encoding"),
        ("text".encode("utf-16-le"), {}, "--encoding, such as utf-16-le"),
        (b"text", {"encoding": "utf-16"}, "line 1.*--encoding"),
        (b"text", {"encoding": "base64"}, "not an encoding"),
        (PLAIN, {"max_bytes": 2**20}, "limit of 1 MB"),
    ],
    ids=range(5),
)
def test_what_cannot_be_read_is_refused(data, options, message):
    with pytest.raises(Problem, match=message):
        read(data, **options)


class EndlessPipe(io.RawIOBase):
    def read(self, size):
        return b"x" * size


def test_a_pipe_is_not_read_past_the_limit():
    with pytest.raises(Problem, match="limit of 1 MB"), open_text(EndlessPipe(), max_bytes=2**20):
        pass


def test_a_stream_is_left_open_and_its_text_can_be_read_twice():
    data = io.BytesIO("é\r\n".encode("utf-16"))
    with open_text(data) as text:
        assert (text.read(), text.seek(0), text.read()) == ("é\n", 0, "é\n")
    assert not data.closed
