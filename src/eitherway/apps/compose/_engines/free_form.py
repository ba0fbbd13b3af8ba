"""`free-form`: the model writes the components itself."""

from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

import eitherway as ew
from eitherway.apps.compose._a2ui.surface import ROOT, Surface
from eitherway.apps.compose._coverage import lacking
from eitherway.apps.compose._engines.checks import validated_surface
from eitherway.apps.compose._engines.registry import EngineResult, Job, Label, engine
from eitherway.apps.compose._engines.repair import ask_for_all

_DEADLINE, _THINKING_TOKENS = 120.0, 4000

_PROMPT = """\
Design the requested user interface in A2UI v0.9, as a flat list of components and their data.
Each component has an "id" and a "component". One has the id "root", and all others are reached
from it. A child is named by its id. These exist, with no other properties (? is optional):

Column, Row: children, justify? (start center end spaceBetween), align? (start center end stretch)
List: children, direction? (vertical horizontal)
Card: child
Tabs: tabs [{title, child}]
Modal: trigger, content
Divider
Text: text, variant? (h1 h2 h3 h4 h5 caption body)
Icon: name (accountCircle add check close delete edit event home info lock mail person search star)
Image: url (https), description
Button: child (a Text), action {"event": {"name": "..."}}, variant? (default primary borderless)
TextField: label, value, variant? (shortText longText number obscured)
CheckBox: label, value
ChoicePicker: label, options [{label, value}], value (a list), variant? (mutuallyExclusive \
multipleSelection)
Slider: label, min, max, value
DateTimeInput: label, value, enableDate?, enableTime?

Any child of a Row or a Column may have a weight. Bind an input's value as {"path": "/name"}, and
put every bound path in "data". To repeat a child for each item of a list in the data, write
children as {"componentId": "id", "path": "/items"}, and bind inside it as {"path": "field"}.
Label every input. Leave no container empty, and put no Card inside a Card."""


class Component(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: str
    component: str


class Design(BaseModel):
    components: list[Component] = Field(min_length=1)
    data: dict[str, Any] = {}


def _as_surface(design: Design) -> Surface:
    components = [
        {name: value for name, value in component.model_dump().items() if value is not None}
        for component in sorted(design.components, key=lambda component: component.id != ROOT)
    ]
    return validated_surface(Surface(components, design.data))


async def _design(call: ew.Call) -> Surface:
    intent = call.args["intent"]
    prompt = f"{_PROMPT}\n\nRequest: {intent}"
    return await ask_for_all(call, prompt, Design, _as_surface, partial(lacking, intent))


@ew.decision(
    name="compose.free-form",
    llm=_design,
    compare=None,
    deadline=_DEADLINE,
    thinking=_THINKING_TOKENS,
)
def design_freely(intent: str) -> ew.Ruling[Surface | None]:
    return ew.unsure(None, rule="free-form")


@engine("free-form")
def free_form(job: Job) -> EngineResult:
    outcome = design_freely.using(**job.options)(job.intent)
    label: Label = "free-form-generated" if outcome.value else "free-form-failed"
    return EngineResult(label, outcome, surface=outcome.value)
