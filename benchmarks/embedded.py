"""Times `local:` models on a long prompt: `python -m benchmarks.embedded local:A local:B`."""

import sys
import tempfile
from statistics import median

import eitherway as ew

ROUNDS = 3
TEXT = "Route this message about a lost card to a queue. " * 70


@ew.decision(prompt="Is it about a card?", deadline=600)
def is_about_a_card(text: str) -> bool:
    return False


def seconds(model: str, texts: list[str]) -> str:
    outcomes = [is_about_a_card.using(model=model)(text) for text in texts]
    assert all(outcome.source == "llm" for outcome in outcomes), outcomes[-1].detail
    tokens = outcomes[-1].usage.input_tokens
    return f"{median(outcome.elapsed for outcome in outcomes):.1f} s for {tokens} tokens"


def main(models: list[str]) -> None:
    for model in models:
        seconds(model, ["Load the model."])
        new = seconds(model, [f"{number}. {TEXT}" for number in range(ROUNDS)])
        seen = seconds(model, [f"{ROUNDS - 1}. {TEXT} {number}" for number in range(ROUNDS)])
        print(f"{model}: a new prompt {new}; with its start seen before {seen}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        ew.configure(home=home)
        main(sys.argv[1:])
        ew.flush()
