"""The library's extras, by the modules that they bring."""

from importlib.util import find_spec

_MODULES = {
    "console": ("fastapi", "jinja2", "plotly", "python_multipart", "uvicorn"),
    "gguf": ("huggingface_hub", "xllamacpp"),
    "learn": ("huggingface_hub", "numpy", "onnxruntime", "tokenizers"),
    "local": ("huggingface_hub", "mistralrs"),
    "parquet": ("pyarrow",),
}
# Checked apart, so that an older install of `local` still runs what it did.
_PART_OF = {"gguf": "local"}


def missing(extra: str, feature: str) -> str | None:
    """The message that says how to install the extra, or None if it is installed."""
    if all(map(find_spec, _MODULES[extra])):
        return None
    return f"{feature} needs an extra: pip install 'eitherway[{_PART_OF.get(extra, extra)}]'"
