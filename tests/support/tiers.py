"""`make test` runs a slow test once, and `make test-all` runs its repeats too."""

import pytest


def repeat(*values):
    return pytest.param(*values, marks=pytest.mark.exhaustive)
