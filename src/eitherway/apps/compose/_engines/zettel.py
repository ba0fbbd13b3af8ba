"""`zettel`: a whole composition if one matches, and otherwise chunks assembled by the model."""

import eitherway as ew
from eitherway.apps.compose._corpus.entries import Plan
from eitherway.apps.compose._corpus.library import Library, current_library
from eitherway.apps.compose._engines.registry import EngineResult, Job, engine
from eitherway.apps.compose._engines.synthesis import synthesis_result, synthesizing_decision
from eitherway.apps.compose._search.index import Hit
from eitherway.apps.compose._search.scoring import STRONG_MATCH_THRESHOLD

_MAX_CANDIDATES = 5


def closest_compositions(intent: str, library: Library) -> list[Hit]:
    return library.index.search(intent, {"composition": _MAX_CANDIDATES})


@synthesizing_decision(name="compose.zettel")
def compose_whole(
    intent: str, library: Library | None = None, hits: list[Hit] | None = None
) -> ew.Ruling[Plan | None]:
    library = library or current_library()
    hits = closest_compositions(intent, library) if hits is None else hits
    score = hits[0].score if hits else 0
    if score >= STRONG_MATCH_THRESHOLD:
        return ew.sure(hits[0].entry.plan, rule="composition-match", score=score, context=library)
    return ew.unsure(None, rule="weak-match", score=score, context=library)


@engine("zettel")
def zettel(job: Job) -> EngineResult:
    hits = closest_compositions(job.intent, job.library) if job.may_match else []
    outcome = compose_whole.using(**job.options)(job.intent, job.library, hits)
    if outcome.source == "rule" and outcome.value:
        match = hits[0].entry.id
        return EngineResult("composition-match", outcome, hits, outcome.value, match=match)
    return synthesis_result(
        job, outcome, success="composition-synthesized", failure="synthesis-failed"
    )
