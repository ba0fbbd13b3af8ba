"""Reads a term that has no input, layout or quote: a field, a fact, or what a list belongs to."""

from collections.abc import Sequence

from eitherway.apps.compose._language.cursor import Cursor, find
from eitherway.apps.compose._language.nouns import CLAUSE_WORDS
from eitherway.apps.compose._language.phrases import GRAMMAR, HOLDERS, LINKING, Word, text_of
from eitherway.apps.compose._language.sections import Part
from eitherway.apps.compose._language.terms import Term

_MAX_QUESTION_WORDS, _MAX_NAME_WORDS = 7, 3
_NO_HEADING = HOLDERS | GRAMMAR["titles"] | GRAMMAR["texts"]


def read_group(at: Cursor, term: Term) -> bool:
    """Reads a tab's or a step's name where its fields follow: "Audio: volume, balance"."""
    if at.is_naming or not term.phrase.leads:
        return False
    for section in (one for one in at.outline.sections if one.layout in ("tabs", "steps")):
        if group := find(section.parts, term.text):
            at.enter(section)
            at.group = group
            return True
    return False


def read_name(at: Cursor, term: Term) -> bool:
    """Reads the name of a board's column, or of a tab, a step, a link or an item."""
    phrase = term.phrase
    if at.is_sampling and not phrase.quote:
        at.section.samples.append(Part(term.text))
        return True
    is_talk = term.is_each or (term.is_remark and len(phrase.words) > _MAX_NAME_WORDS)
    if not at.is_naming or (is_talk and not phrase.quote) or (term.is_holder and phrase.leads):
        return False
    if label := term.text if phrase.quote or not term.has_article else text_of(term.noun):
        at.add(term, Part(label, None, bool(phrase.quote), phrase.aside))
    return True


def read_plain(at: Cursor, term: Term) -> None:
    phrase = term.phrase
    if CLAUSE_WORDS.issuperset(phrase.keys) or _is_about_looks(term):
        return
    if phrase.keys[0] in GRAMMAR["questions"] and phrase.opener and at.run:
        if part := question(phrase.words):  # "Date, how long, what I ate".
            at.add(term, part)
    elif _is_a_subject(term):
        _read_lead(at, term)
    elif term.is_holder and term.noun and term.complement and not at.has_its_fields:
        at.add(term, Part(text_of(term.complement)))  # "Somewhere for a voucher".
    elif term.is_holder and (phrase.leads or term.lead_in or len(term.noun) > 1):
        _read_lead(at, term)
    elif term.is_remark and len(phrase.words) > 1:
        at.is_in_remark = bool(term.verb) or len(phrase.words) > _MAX_NAME_WORDS
    elif not _is_a_description(at, term):
        _add_fact(at, term)


def question(words: Sequence[Word]) -> Part | None:
    """A short question is its own label. "Whether it bites" is answered with a tick."""
    if not 1 < len(words) <= _MAX_QUESTION_WORDS:
        return None
    if words[0].key in ("if", "whether"):
        return Part(text_of(words[1:]), "checkbox", is_question=True)
    return Part(text_of(words), is_question=True)


def _add_fact(at: Cursor, term: Term) -> None:
    phrase = term.phrase
    label, value = term.fact
    if at.type in ("button", "checkbox") or not label:
        label, value = term.text, ""
    is_a_bare_amount = len(phrase.words) == 1 and phrase.words[0].is_number
    kind = "static" if is_a_bare_amount else at.type
    part = at.add(term, Part(label, kind, aside=phrase.aside, value=value))
    if phrase.leads == ":":  # "…by state: Dirty, Clean".
        at.options_of, at.is_closed = part, False


def _is_a_subject(term: Term) -> bool:
    """Whether what follows is said of it: "each card has", "Footer:", "text showing"."""
    phrase = term.phrase
    is_a_text = bool(phrase.leads) and phrase.keys[-1] in ("text", "caption")
    return is_a_text or phrase.leads in LINKING or (phrase.leads == ":" and not phrase.opener)


def _read_lead(at: Cursor, term: Term) -> None:
    keys = {word.key for word in term.noun}
    at.start_list()
    at.lead = term.noun
    is_a_part = not term.is_each and find(at.section.parts, text_of(term.noun))
    takes_headings = at.section.layout in (None, "form", "detail") and term.phrase.leads == ":"
    if is_a_part or not keys.isdisjoint(GRAMMAR["samples"]):
        at.is_describing = True  # "The password needs 12 characters", "Sample keys:".
    elif takes_headings and keys.isdisjoint(_NO_HEADING) and not (term.is_each or term.is_remark):
        at.add(term, Part(text_of(term.noun), "heading"))


def _is_about_looks(term: Term) -> bool:
    """True of "slate palette" and "large type", but not of "room type"."""
    keys = [word.key for word in term.noun]
    if keys == ["type"]:
        return bool(term.lead_in) and not term.has_article
    return not GRAMMAR["looks"].isdisjoint(keys[-1:])


def _is_a_description(at: Cursor, term: Term) -> bool:
    """Whether loose words only say more of what is there, as they do once labels are quoted."""
    phrase, section = term.phrase, at.section
    if at.is_in_remark or at.is_describing:
        return True
    if phrase.opener in ("is", "are") and not (term.has_article or phrase.words[0].is_name):
        return len(term.noun) == 1
    if at.is_per_item:
        return False
    quoted = sum(part.is_quoted and part.type != "button" for part in section.parts)
    is_complete = at.has_its_fields or bool(section.samples)
    return (is_complete and not at.type) or (quoted > 2 and not term.fact[1])
