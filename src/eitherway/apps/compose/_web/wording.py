"""What the playground says of a result: what happened, and what to do next."""

from typing import NamedTuple

from eitherway.apps.compose._serving import Result

_CHANGE_OR_KEEP = "Change something below, or keep it so that it comes at once next time."
_SPELL_IT_OUT = (
    "Say what it should hold, as in “a volunteer form with name, phone and a notes box”."
)


class Story(NamedTuple):
    happened: str
    next_step: str


def story_of(result: Result, *, is_refinement: bool) -> Story:
    strategy = result["strategy"]
    why = (
        "No model is available"
        if strategy == "fragment-candidates"
        else "The model gave nothing usable"
    )
    if is_refinement and not result["plan"]:
        return Story(
            f"{why}, so the screen is unchanged.",
            "Try other words. Adding, renaming or removing one of your own fields needs no model.",
        )
    if is_refinement:
        return Story("The screen is changed.", "Change something else, undo it, or keep it.")
    if result["match"]:
        return Story(
            "A ready-made screen fits.", "Change something below, or have it built instead."
        )
    if strategy == "chunk-planned":
        return Story("Here is the screen, with sample data.", _CHANGE_OR_KEEP)
    if strategy == "free-form-generated":
        return Story("The model designed this screen.", "To change it, reword the request.")
    if result["messages"]:
        return Story("The model put this screen together.", _CHANGE_OR_KEEP)
    if result["draft"]:
        return Story(f"{why}, so here is a draft from your own words.", _CHANGE_OR_KEEP)
    return Story(f"{why}, and the request names nothing that can be drawn.", _SPELL_IT_OUT)
