"""What the playground says of a result: what happened, and what to do next."""

from typing import NamedTuple

from eitherway.apps.compose._editing.worded import HOW
from eitherway.apps.compose._serving import Result

_CHANGE_OR_KEEP = "Point at a field or a button to change it, or keep the screen for next time."
_SPELL_IT_OUT = (
    "Say what it should hold, as in “a volunteer form with name, phone and a notes box”."
)


ENGINE_NAMES = {
    "zettel": "A whole screen",
    "chunk-zettel": "One part",
    "free-form": "The model's own design",
}
TYPE_NAMES = {
    "text": "Text", "long_text": "Long text", "password": "Password", "number": "Number",
    "date": "Date", "time": "Time", "datetime": "Date and time", "choice": "Choose one",
    "multi_choice": "Choose several", "checkbox": "Checkbox", "slider": "Slider",
    "image": "Picture", "file": "File", "audio": "Audio", "video": "Video", "button": "Button",
    "heading": "Heading", "static": "Fixed text",
}  # fmt: skip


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
    if is_refinement and not result["plan"] and result["detail"] and HOW not in result["detail"]:
        return Story("The screen is unchanged.", result["detail"])
    if is_refinement and not result["plan"]:
        return Story(
            f"{why}, so the screen is unchanged.",
            "Point at what you want to change, or try other words.",
        )
    if is_refinement:
        return Story("The screen is changed.", "Change something else, undo it, or keep it.")
    if result["match"] and result["missing"]:
        return Story("This is the screen that you kept for the request.", "Change it below.")
    if result["match"]:
        return Story(
            "A ready-made screen fits.", "Point at a field to change it, or have it built instead."
        )
    if strategy == "composition-extended":
        return Story("A ready-made screen, with your parts added.", _CHANGE_OR_KEEP)
    if strategy == "chunk-planned":
        return Story("Here is the screen, with sample data.", _CHANGE_OR_KEEP)
    if strategy == "free-form-generated":
        return Story("The model designed this screen.", "To change it, reword the request.")
    if result["messages"]:
        return Story("The model put this screen together.", _CHANGE_OR_KEEP)
    if result["is_guess"]:
        return Story(f"{why}, and this draft is mostly guesswork.", _SPELL_IT_OUT)
    if result["draft"]:
        return Story(f"{why}, so here is a draft from your own words.", _CHANGE_OR_KEEP)
    return Story(f"{why}, and the request names nothing that can be drawn.", _SPELL_IT_OUT)
