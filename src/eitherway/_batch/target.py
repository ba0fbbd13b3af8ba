"""Finds the decision that `FILE.py:NAME` names, applies a command's options, and calls it."""

import importlib
import importlib.util
import sys
import traceback
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from eitherway._base import settings
from eitherway._base.problem import Problem
from eitherway._base.vocabulary import Mode, suggest
from eitherway._base.wording import Warn
from eitherway._core.batch import CONCURRENCY, wait_for
from eitherway._core.decision import BaseDecision, definition_of, models_of
from eitherway._models.model import checked_models, model_name


def load(target: str) -> BaseDecision[..., Any]:
    where, _, name = target.rpartition(":")
    if not where or not name:
        raise Problem(
            f"Name the decision as FILE.py:NAME, such as triage.py:route, not {target!r}."
        )
    module = _import(where)
    try:
        found: object = reduce(getattr, name.split("."), module)
    except AttributeError:
        names = [key for key, value in vars(module).items() if isinstance(value, BaseDecision)]
        hint = suggest(name, names) if names else "It defines no decision."
        raise Problem(f"{where} has no {name!r}. {hint}") from None
    if not isinstance(found, BaseDecision):
        raise Problem(f"{name} in {where} is not a decision. Put @ew.decision(...) on it.")
    return found


def load_all(where: str) -> list[BaseDecision[..., Any]]:
    """Return the decisions among a file's public names, each once, or the one after a colon."""
    if ":" in Path(where).name:
        return [load(where)]
    public = (value for name, value in vars(_import(where)).items() if not name.startswith("_"))
    found: dict[str, BaseDecision[..., Any]] = {}
    for value in public:
        if isinstance(value, BaseDecision):
            found.setdefault(definition_of(value).name, value)
    if not found:
        raise Problem(f"{where} defines no decision. Put @ew.decision(...) on a function.")
    return [*found.values()]


def configured(
    decision: BaseDecision[..., Any],
    mode: Mode | None,
    model: str | None,
    deadline: float | None,
    warn: Warn,
) -> BaseDecision[..., Any]:
    """Apply a command's options. A person is watching, so bad settings stop the run."""
    try:
        forced = settings.mode_in_environment()
        decision = decision.using(mode=mode, model=model, deadline=deadline)
        if in_force := models_of(decision):
            checked_models(in_force)
    except ValueError as error:
        raise Problem(str(error)) from None
    if mode and forced and forced != mode:
        warn(f"Note: EITHERWAY_MODE is {forced}, and that wins over --mode.")
    return decision


def default_concurrency(decision: BaseDecision[..., Any]) -> int:
    # The embedded model takes one row at a time, and the rest would time out in its queue.
    names = map(model_name, models_of(decision))
    return 1 if any(name.startswith("local:") for name in names) else CONCURRENCY


def call(function: Callable[[], Any]) -> Any:
    """Run a rule or a decision, sync or async. Its error becomes a `Problem` of that one row."""
    try:
        return wait_for(function())
    except (Exception, SystemExit) as error:
        raise Problem(f"The rule raised {type(error).__name__}: {error}") from None


def _import(where: str) -> ModuleType:
    file = Path(where)
    is_file = file.suffix == ".py" or file.name != where
    if is_file and not file.is_file():
        raise Problem(f"There is no file {where}.")
    try:
        if is_file:
            return _import_file(file.resolve())
        sys.path.insert(0, str(Path.cwd()))
        return importlib.import_module(where)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename) == file.resolve()]
        at = f", line {lines[-1]}" if lines else ""
        raise Problem(f"Importing {where} failed{at}: {type(error).__name__}: {error}") from None


def _import_file(file: Path) -> ModuleType:
    root, parts = file.parent, [file.stem]
    while (root / "__init__.py").exists():
        root, parts = root.parent, [root.name, *parts]
    sys.path.insert(0, str(root))
    if len(parts) > 1:  # Inside a package, where its relative imports must work.
        return importlib.import_module(".".join(parts))
    name = f"{file.stem}_" if file.stem in sys.modules else file.stem  # Hide no real module.
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or spec.loader is None:
        raise ImportError("it is not a .py file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
