"""The user's own changes to the programme's numbers."""

import json
import tomllib
from pathlib import Path

from eitherway.apps.coach._training.programme import Programme, programme_with
from eitherway.plugin import Problem, data_folder


def programme_file() -> Path:
    return data_folder("coach") / "programme.toml"


def current_programme() -> Programme:
    file = programme_file()
    try:
        data = file.read_bytes() if file.exists() else b""
        return programme_with(data.decode(json.detect_encoding(data), errors="replace"))
    except (tomllib.TOMLDecodeError, Problem) as error:
        raise Problem(f"Correct or remove {file}. {error}") from None
