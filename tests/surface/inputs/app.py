"""A decision. Run as a script, it logs one of every kind of record."""

import eitherway as ew


@ew.decision(prompt="Route this support ticket.", max_disagreement=0.3, audit=1)
def route(text: str) -> ew.Ruling[str]:
    return ew.unsure("billing", rule=text.split()[0], score=0.9 if "refund" in text else 0.1)


if __name__ == "__main__":
    for number in range(30):
        route.using(mode="llm")(f"refund number {number}")
        outcome = route.using(mode="llm", tags={"user": number})(f"crash number {number}")
    route("gibberish")
    ew.flush()
    route.override(outcome.id, "legal")
