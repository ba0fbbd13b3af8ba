"""The user's own changes to the programme's numbers."""

import tomllib
from pathlib import Path

from eitherway.apps.coach._training.programme import Programme, programme_with
from eitherway.plugin import Problem, data_folder


def programme_file() -> Path:
    return data_folder("coach") / "programme.toml"


def current_programme() -> Programme:
    file = programme_file()
    try:
        return programme_with(file.read_text(encoding="utf-8-sig") if file.exists() else "")
    except UnicodeError:
        raise Problem(f"{file} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, Problem) as error:
        raise Problem(f"Correct or remove {file}. {error}") from None
