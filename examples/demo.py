"""Routes a few support messages, and shows who answered each and why. `make demo` runs it."""

import os

from rich.console import Console
from triage import route

import eitherway as ew

EMBEDDED = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
TIME_TO_DOWNLOAD = 600.0
TOO_LITTLE_TIME = 0.001

console = Console(highlight=False, markup=False, soft_wrap=True)


def show(text: str, deadline: float) -> ew.Outcome[object]:
    with console.status("Asking the model"):
        outcome = route.using(deadline=deadline)(text)
    colour = "yellow" if outcome.fell_back else "green" if outcome.source == "rule" else "cyan"
    console.print(f'  "{text}"')
    console.print(
        f"    {outcome.value}: source {outcome.source}, reason {outcome.reason}, "
        f"rule {outcome.rule}, {outcome.elapsed * 1000:,.1f} ms",
        style=colour,
    )
    if outcome.divergence and not outcome.divergence.agrees:
        console.print(f"    The rule had guessed {outcome.rule_value}. The log keeps both.")
    if outcome.detail:
        console.print(f"    {outcome.detail}", style="dim")
    return outcome


def main() -> None:
    model = os.environ.get("EITHERWAY_MODEL") or EMBEDDED
    if model == EMBEDDED:
        ew.configure(model=model)
    console.print(f"Model: {model}", style="bold")
    if model == EMBEDDED:
        console.print(
            "It is real, tiny and often wrong: it shows the mechanics, not the quality.\n"
            "The first run downloads 269 MB. Set EITHERWAY_MODEL to use a better one."
        )

    console.print("\n1. Sure rules skip the model", style="bold")
    show("Can I add this card to Apple Pay?", deadline=5)
    show("The coffee shop charged me twice this morning.", deadline=5)

    console.print(
        "\n2. Unsure rules ask it (the first call also waits for it to load)", style="bold"
    )
    first = show("I think my card was stolen on the train.", deadline=TIME_TO_DOWNLOAD)
    show("I sent the rent on Monday and it hasn't arrived.", deadline=60)

    console.print(f"\n3. With only {TOO_LITTLE_TIME:g} s, the rule's guess is served", style="bold")
    show("The shoes never arrived and I'd like a refund.", deadline=TOO_LITTLE_TIME)

    if first.fell_back:
        console.print(f"\nThe model gave no answer ({first.reason}), so the rules answered it all.")
    console.print("\nEvery call is in the log. Try: .venv/bin/eitherway log")


if __name__ == "__main__":
    main()
