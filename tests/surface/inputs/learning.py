import eitherway as ew


@ew.decision(prompt="Name the topic.", learn="model")
def topic(text: str) -> str | None:
    return None
