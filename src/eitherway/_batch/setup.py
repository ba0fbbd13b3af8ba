"""How a run gets its answers, so that `--resume` can say what has changed since."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

from eitherway._core.decision import BaseDecision, definition_of, model_name_of


class Setup(NamedTuple):
    model: str | None
    mode: str | None
    version: str | None
    prompt: str
    """This and `rule` are fingerprints."""
    rule: str
    tag_columns: Sequence[str]

    @classmethod
    def of(cls, decision: BaseDecision[..., Any], mode: str | None, tags: Sequence[str]) -> Self:
        definition = definition_of(decision)
        prompt, _, rule = definition.basis.partition("-")
        return cls(model_name_of(decision), mode, definition.options.version, prompt, rule, tags)

    def note_on(self, earlier: Iterable["Setup"]) -> str | None:
        """A sentence on how the earlier runs differed from this one, if they did."""
        found = dict.fromkeys(words for other in earlier for words in self._differences(other))
        return f"Note: the answers so far are from {' and '.join(found)}." if found else None

    def _differences(self, other: "Setup") -> Iterator[str]:
        if (other.model, other.mode) != (self.model, self.mode):
            yield f"{other.model or 'no model'}, in {other.mode or 'its own'} mode"
        if other.version != self.version:  # The prompt's fingerprint covers the version too.
            yield f"another version ({other.version or 'none'})"
        elif other.prompt != self.prompt:
            yield "another prompt, hook or answer type"
        if other.rule != self.rule:
            yield "another rule"
        for column in self.tag_columns:
            if column not in other.tag_columns:
                yield f"a run without --tag {column}, so their records lack that tag"
