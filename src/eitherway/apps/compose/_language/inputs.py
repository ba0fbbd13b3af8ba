"""Reads a phrase that names an input, and the options that follow a choice."""

from itertools import dropwhile

from eitherway.apps.compose._language.cursor import Cursor
from eitherway.apps.compose._language.phrases import GRAMMAR, Phrase, Word, text_of
from eitherway.apps.compose._language.sections import INPUTS, SELF_LABELLING, input_word

_CHOICES = ("choice", "multi_choice")


def read_input(at: Cursor, phrase: Phrase, noun: list[Word], word: Word) -> None:
    """Reads "a shift dropdown", "a switch for the pump" or "Buttons: …"."""
    index, kind = noun.index(word), INPUTS[word.key]
    before = [w for w in noun[:index] if w.key not in ("text", *INPUTS)]
    if kind == "text":  # "A dropdown box."
        kind = next((INPUTS[w.key] for w in noun[:index] if w.key in INPUTS), kind)
    if word.key in ("field", "fields", "input", "inputs"):
        at.main.layout = at.main.layout or "form"
    is_plural = word.is_plural or noun[-1].key == "components"
    at.type = kind if is_plural and kind not in SELF_LABELLING else None
    at.is_listing |= bool(at.type) and not at.has_quotes
    if at.type and before and not phrase.quote:  # "Cancel and delete buttons."
        for part in at.run:
            part.type = part.type or kind
    if kind == "text" and before and before[-1].key in ("date", "number", "time"):
        kind = before[-1].key

    named_after = (
        noun[index + 1 :] if noun[index + 1 :] and noun[index + 1].text[0].isupper() else []
    )
    if phrase.quote:
        at.add(phrase, phrase.quote, kind)
    elif phrase.keys[-3:-1] == ["as", "a"] and len(phrase.nouns()) > 1:
        at.add_words(phrase, phrase.nouns()[0], kind)  # "Pain level as a slider."
    elif kind in SELF_LABELLING:
        at.add_words(phrase, noun[: index + 1], kind)
    elif at.quote_follows and kind == "button":
        at.announced = kind  # 'One outlined button, "Order".'
    elif before and not (at.type and at.has_quotes):
        at.add_words(phrase, before, kind)
    elif label := next(iter(phrase.after(noun)), named_after):
        at.is_listing |= bool(at.type)
        at.add_words(phrase, label, kind)
    elif phrase.keys[0] in ("a", "an") and len(phrase.words) > 2 and word is phrase.words[-1]:
        at.add_words(phrase, phrase.words[1:-1], kind)  # "A support us button."
    elif at.has_quotes:
        at.announced = kind
    elif not at.type and word is noun[-1]:
        at.add_words(phrase, [word], kind)


def read_option(at: Cursor, phrase: Phrase) -> bool:
    """Reads an option of the choice before it, or a dialog's button. False if it is neither."""
    _follow_the_choice(at, phrase)
    words = phrase.words
    said = next((i for i, key in enumerate(phrase.keys) if key in GRAMMAR["options"]), None)
    if said is not None:
        if not _start_options(at, phrase, words[:said]):
            return False
        words = [*dropwhile(lambda word: word.key in ("are", "for", "of"), words[said + 1 :])]
    elif not at.options_of:
        return False
    label = phrase.quote or text_of(words)
    if label and at.options_of:
        at.options_of.options.append(label)
    elif label:
        at.add(phrase, label, "button")
    return True


def _follow_the_choice(at: Cursor, phrase: Phrase) -> None:
    """A colon or a quote just after a choice starts its options. The next input ends them."""
    choice = at.last if at.last and at.last.type in _CHOICES and not at.type else None
    if choice and phrase.opener == ":" and not (choice.options or choice.aside):
        at.options_of = choice
    if any(map(input_word, phrase.nouns())):
        at.options_of = None
    if choice and phrase.opener in ("next", "with") and phrase.words[0].is_quote:
        at.options_of = choice


def _start_options(at: Cursor, phrase: Phrase, before: list[Word]) -> bool:
    if at.last and at.last.type in _CHOICES:
        at.options_of = at.last
    elif at.section.layout == "dialog" and "radio" not in phrase.keys:
        at.type, at.is_listing = "button", True
    elif at.has_quotes and "options" in phrase.keys and not at.is_per_item:
        named = [word for word in before[-1:] if word.key not in INPUTS and len(word.key) > 4]
        at.options_of = at.add(Phrase(phrase.opener), text_of(named) or "Choice", "choice")
    else:
        return False
    return True
