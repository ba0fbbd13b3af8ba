"""Compose's job in `eitherway demo`."""

from eitherway.apps.compose._api import generate
from eitherway.apps.compose._serving import describe, html_of
from eitherway.plugin import data_folder

_INTENT = "a volunteer form with name, phone, a shift dropdown and a notes box"
_DEADLINE = 180  # For a busy machine.


def _ui() -> str:
    result = generate(_INTENT, deadline=_DEADLINE)
    plan, page = result["plan"] or result["draft_plan"], html_of(result, _INTENT)
    assert plan
    assert page
    file = data_folder("compose") / "volunteer-form.html"
    file.write_text(page, encoding="utf-8")
    chunks = ", ".join(describe(placed) for slot in plan["slots"].values() for placed in slot)
    return f"{chunks}. Open {file.absolute().as_uri()}"


JOBS = {f'UI from compose: "{_INTENT}"': _ui}
