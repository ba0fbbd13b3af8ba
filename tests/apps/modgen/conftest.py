from pathlib import Path

import pytest

from eitherway.apps import modgen
from tests.support import mariadb


@pytest.fixture
def source(tmp_path):
    """Writes a source file, and gives its path."""

    def write(text, name="schema.sql", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        return tmp_path / name

    return write


@pytest.fixture
def resolved(source):
    return lambda text, name="schema.sql", **options: modgen.resolve(source(text, name), **options)


@pytest.fixture
def odd_names():
    """Reserved words, hostile names, composite and missing keys, a cycle and a self-reference."""
    return Path(__file__).with_name("odd_names.sql")


@pytest.fixture(scope="session")
def new_mariadb():
    if not mariadb.program():
        pytest.skip("MariaDB's server is not installed")
    with mariadb.mariadb() as new_database:
        yield new_database
