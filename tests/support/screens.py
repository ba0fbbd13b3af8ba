"""Opens a compose screen for editing, and reads it back."""

from eitherway.apps import compose
from eitherway.apps.compose._corpus.entries import Plan
from eitherway.apps.compose._corpus.library import current_library, shipped_entries
from eitherway.apps.compose._editing.parts import parts_of
from eitherway.apps.compose._serving import dump_state


def opened(plan):
    return compose.generate("Mine", plan=plan)["state_id"]


def page(state_id):
    return compose.render_html(dump_state(state_id)["messages"])


def drawn_in(state_id):
    return dump_state(state_id)["messages"][-1]["updateComponents"]["components"]


def part_of(state_id):
    plan = Plan.model_validate(dump_state(state_id)["plan"])
    return parts_of(plan, current_library().entries)[0]


def stock(screen):
    return opened(shipped_entries()[screen].plan.model_dump())
