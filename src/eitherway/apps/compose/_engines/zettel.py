"""`zettel`: a whole composition if one matches, and otherwise chunks assembled by the model."""

import eitherway as ew
from eitherway.apps.compose._corpus.entries import Entry, Plan, is_kept
from eitherway.apps.compose._corpus.library import Library, current_library
from eitherway.apps.compose._coverage import asked_in, lacking_in_plan
from eitherway.apps.compose._engines.drafting import extended
from eitherway.apps.compose._engines.registry import EngineResult, Job, engine
from eitherway.apps.compose._engines.synthesis import synthesis_result, synthesizing_decision
from eitherway.apps.compose._search.index import Hit
from eitherway.apps.compose._search.scoring import STRONG_MATCH_THRESHOLD

_MAX_CANDIDATES = 5


def closest_compositions(intent: str, library: Library) -> list[Hit]:
    return library.index.search(intent, {"composition": _MAX_CANDIDATES})


def _match(intent: str, hits: list[Hit], library: Library) -> Entry | None:
    """The best screen, if it scores enough and shows all that was asked for."""
    for entry, score, _ in hits:
        if score < STRONG_MATCH_THRESHOLD or not entry.plan:
            break
        if library.index.kept_for(intent) is entry:
            return entry  # Its keeper chose what to leave out. `missing` still says so.
        is_spelt_out = any(one.is_part for one in asked_in(intent))
        if is_kept(entry) and (is_spelt_out or not entry.request):
            continue  # It has another request's fields, or a later screen took its request over.
        if not lacking_in_plan(intent, entry.plan, library):
            return entry
        if not is_kept(entry):
            break  # A worse screen may have the words that this one lacks, and another purpose.
    return None


@synthesizing_decision(name="compose.zettel")
def compose_whole(
    intent: str, library: Library | None = None, hits: list[Hit] | None = None
) -> ew.Ruling[Plan | None]:
    library = library or current_library()
    hits = closest_compositions(intent, library) if hits is None else hits
    score = hits[0].score if hits else 0
    if match := _match(intent, hits, library):
        return ew.sure(match.plan, rule="composition-match", score=score, context=library)
    if hits and (plan := extended(intent, library)):
        return ew.sure(plan, rule="composition-extended", score=score, context=library)
    return ew.unsure(None, rule="weak-match", score=score, context=library)


@engine("zettel")
def zettel(job: Job) -> EngineResult:
    hits = closest_compositions(job.intent, job.library) if job.may_match else []
    outcome = compose_whole.using(**job.options)(job.intent, job.library, hits)
    if outcome.source == "rule" and outcome.value:
        if outcome.rule == "composition-extended":
            return EngineResult("composition-extended", outcome, hits, outcome.value)
        match = next(hit.entry.id for hit in hits if hit.entry.plan == outcome.value)
        return EngineResult("composition-match", outcome, hits, outcome.value, match=match)
    return synthesis_result(
        job, outcome, success="composition-synthesized", failure="synthesis-failed"
    )
