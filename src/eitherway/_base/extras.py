"""Checks that an extra is installed, by looking for its modules without importing them."""

from importlib.util import find_spec

_MODULES = {
    "app-tables": ("alembic", "sqlalchemy"),
    "console": ("fastapi", "jinja2", "plotly", "python_multipart", "uvicorn"),
    "learn": ("huggingface_hub", "numpy", "onnxruntime", "tokenizers"),
    "local": ("huggingface_hub", "mistralrs", "xllamacpp"),
    "parquet": ("pyarrow",),
    "serve": ("fastapi", "prometheus_client", "uvicorn"),
}


def missing(extra: str, feature: str) -> str | None:
    """Return the message that says how to install the extra, or None if it is installed."""
    if all(map(find_spec, _MODULES[extra])):
        return None
    return f"{feature} needs an extra: pip install 'eitherway[{extra}]'"
