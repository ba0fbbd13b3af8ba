"""`chunk-zettel`: one chunk if it matches, and otherwise chunks assembled by the model."""

import eitherway as ew
from eitherway.apps.compose._corpus.entries import BuiltEntry, Plan
from eitherway.apps.compose._corpus.library import Library, current_library
from eitherway.apps.compose._corpus.plans import single_chunk_plan
from eitherway.apps.compose._coverage import lacking_in_plan
from eitherway.apps.compose._engines.registry import EngineResult, Job, engine
from eitherway.apps.compose._engines.synthesis import synthesis_result, synthesizing_decision
from eitherway.apps.compose._search.index import Hit
from eitherway.apps.compose._search.scoring import STRONG_MATCH_THRESHOLD


def closest_chunks(intent: str, library: Library) -> list[Hit]:
    """Returns the best panels and blocks. An empty page or spec answers nothing."""
    hits = library.index.search(intent, {"panel": 3, "block": 3}, parts=False)
    return [hit for hit in hits if not isinstance(hit.entry, BuiltEntry)]


@synthesizing_decision(name="compose.chunk-zettel")
def compose_chunks(
    intent: str,
    plan: Plan | None = None,
    library: Library | None = None,
    hits: list[Hit] | None = None,
) -> ew.Ruling[Plan | None]:
    """Picks a matching chunk, or returns `plan`: the caller's own, already validated."""
    if plan:
        return ew.final(plan, rule="chunk-planned")
    library = library or current_library()
    hits = closest_chunks(intent, library) if hits is None else hits
    score = hits[0].score if hits else 0
    plan = single_chunk_plan(hits[0].entry.id) if score >= STRONG_MATCH_THRESHOLD else None
    if plan and not lacking_in_plan(intent, plan, library):
        return ew.sure(plan, rule="chunk-match", score=score, context=library)
    return ew.unsure(None, rule="weak-match", score=score, context=library)


@engine("chunk-zettel")
def chunk_zettel(job: Job) -> EngineResult:
    hits = closest_chunks(job.intent, job.library) if job.may_match else []
    outcome = compose_chunks.using(**job.options)(job.intent, None, job.library, hits)
    if outcome.source == "rule" and outcome.value:
        return EngineResult("chunk-match", outcome, hits, outcome.value, match=hits[0].entry.id)
    return synthesis_result(job, outcome, success="chunk-synthesized", failure="chunk-failed")


def run_plan(job: Job, plan: Plan) -> EngineResult:
    outcome = compose_chunks.using(**job.options)(job.intent, plan)
    return EngineResult("chunk-planned", outcome, plan=plan)
