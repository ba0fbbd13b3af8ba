"""A process's learners for one store, and the encoders that they share."""

from pathlib import Path
from typing import TYPE_CHECKING

from eitherway._base.settings import Location
from eitherway._base.threads import new_lock
from eitherway._core.define.definition import Definition
from eitherway._store.learners import Scope

if TYPE_CHECKING:
    from eitherway._learning.encoder import Encoder
    from eitherway._learning.learner import Learner

FITTING, GUESSING = new_lock(reentrant=True), new_lock(reentrant=True)
"""Held around short steps of native code. `fork` waits for both, as a child could inherit a lock
that such code holds. One fit at a time also bounds a process's CPU."""


class Learners:
    def __init__(self, location: Location) -> None:
        self.location = location
        self._by_scope: dict[Scope, Learner] = {}
        self._encoders: dict[str, Encoder] = {}

    def get(self, scope: Scope, definition: Definition, model: str | None) -> "Learner":
        """The scope's learner, started. The other arguments are as for `Learner`."""
        from eitherway._learning.learner import Learner

        if scope not in self._by_scope:
            self._by_scope.setdefault(scope, Learner(self, scope, definition, model))
        self._by_scope[scope].start()
        return self._by_scope[scope]

    def all(self) -> list["Learner"]:
        return list(self._by_scope.values())

    def encoder(self, name: str, *, may_download: bool) -> "Encoder | None":
        """None for the name `none`, and for one that would have to be downloaded but may not be."""
        from eitherway._learning.encoder import Encoder, download, find

        if name == "none" or name in self._encoders:
            return self._encoders.get(name)
        if files := find(name, Path()) or (download(name) if may_download else None):
            with FITTING:
                self._encoders[name] = self._encoders.get(name) or Encoder(name, files, threads=1)
        return self._encoders.get(name)
