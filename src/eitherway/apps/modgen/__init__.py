"""From a database schema to a working module, with `auto` choosing the form.

Each function returns what its command prints with `--json`. Bad input raises
`eitherway.plugin.Problem`.
"""

from eitherway.apps.modgen._api import build, resolve

__all__ = ["build", "resolve"]
