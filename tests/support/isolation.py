"""Lets a command run in the tests' process without seeing or changing that process's state."""

import contextlib
import logging
import os
import sys
from pathlib import Path
from unittest import mock

import eitherway
from eitherway._base import notices, settings
from eitherway._core import fakes, runtime
from eitherway._core.define import definition

INSTALLED = (sys.prefix, sys.base_prefix, str(Path(eitherway.__file__).parent))


@contextlib.contextmanager
def as_a_new_process(stdout, stderr, cwd, variables):
    logger, level, modules = notices.logger, notices.logger.level, set(sys.modules)
    with (
        contextlib.chdir(cwd or Path.cwd()),
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
        mock.patch.dict(os.environ, {name: str(value) for name, value in variables.items()}),
        mock.patch.object(sys, "path", sys.path.copy()),
        mock.patch.multiple(logger, handlers=[logging.StreamHandler(stderr)], propagate=False),
        mock.patch.object(notices, "_last_warned", {}),
        mock.patch.object(settings, "_configured", {}),
        mock.patch.object(definition, "_owners", {}),
        mock.patch.object(fakes, "switches", ()),
        mock.patch.object(runtime, "active", runtime.Runtime()),
    ):
        settings._absolute.cache_clear()
        try:
            yield
        finally:
            runtime.active.close()
            logger.setLevel(level)
            settings._absolute.cache_clear()
            _forget_user_modules(sys.modules.keys() - modules)


def _forget_user_modules(names):
    for name in names:
        file = getattr(sys.modules[name], "__file__", None)
        if file and not file.startswith(INSTALLED):
            del sys.modules[name]
