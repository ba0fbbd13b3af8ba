"""The decision of `app.py` with another rule, so that `replay` has changes to report."""

import eitherway as ew


@ew.decision(prompt="Route this support ticket.")
def route(text: str) -> ew.Ruling[str]:
    return ew.sure("technical" if "crash" in text else "billing")
