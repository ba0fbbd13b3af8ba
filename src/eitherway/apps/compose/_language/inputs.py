"""Reads a term that names an input, and the options and attributes that follow one."""

from eitherway.apps.compose._language.cursor import Cursor
from eitherway.apps.compose._language.phrases import GRAMMAR, text_of
from eitherway.apps.compose._language.sections import CHOICES, Part
from eitherway.apps.compose._language.terms import Term


def read_input(at: Cursor, term: Term) -> bool:
    """Reads "a shift dropdown", "a switch for the pump" or "Buttons: …"."""
    role, kind, phrase = term.role, term.type, term.phrase
    if not (role and kind) or (term.is_remark and not (phrase.quote or term.has_article)):
        return False
    is_plural = (role.is_plural or term.noun[-1].is_plural) and kind not in ("image", "file")
    is_a_lead = is_plural and phrase.leads and not phrase.opener  # "Header fields:".
    own = "" if is_a_lead else text_of(term.modifiers)
    named = phrase.quote.text if phrase.quote else text_of(term.complement)
    is_open = not at.section.layout or (at.section.layout == "list" and not at.section.parts)
    if role.key in ("fields", "inputs") and is_open and not at.is_per_item:
        at.section.layout = "form"
    if is_plural and own and not phrase.quote:
        kind = _close_run(at, term, kind)
    elif is_plural or (kind == "button" and phrase.leads == ":" and not (own or named)):
        at.start_list()
        at.type = None if role.key == "fields" else kind

    if kind in CHOICES and named and _names_an_option(term):
        at.options_of = at.add(term, Part(own or "Choice", kind, options=[named]))
        at.is_closed = False
    elif label := (named if phrase.quote else own or named):
        at.add(term, Part(label, kind, bool(phrase.quote), _aside(term)))
    elif not (at.type or is_plural):
        at.add(term, Part(text_of([role]), kind, aside=_aside(term)))
    return True


def read_option(at: Cursor, term: Term) -> bool:
    """Reads an option of the choice before it."""
    phrase, last = term.phrase, at.last
    is_said = not GRAMMAR["options"].isdisjoint([phrase.keys[0], phrase.keys[-1]])
    is_attached = phrase.opener in (":", "with", "next", "offering") and not (last and last.aside)
    is_open = last and last.type in CHOICES and not last.options
    if is_open and (is_said or is_attached) and not (term.type or term.has_article):
        at.options_of, at.is_closed = last, False
    if not at.options_of or (phrase.quote and phrase.words[-1].is_number):
        return False
    if phrase.quote:
        at.options_of.options.append(phrase.quote.text)
    elif not phrase.leads and (
        words := [w for w in phrase.words if w.key not in GRAMMAR["options"]]
    ):
        at.options_of.options.append(text_of(words))
    return True


def read_attribute(at: Cursor, term: Term) -> bool:
    """Reads "default 2" or 'with the value "47"', which say more of the part before them."""
    phrase, last = term.phrase, at.last
    if not last or term.role:
        return False
    is_attribute = bool(term.noun) and term.noun[0].key in GRAMMAR["attributes"]
    if not phrase.quote:
        if is_attribute := is_attribute and any(word.is_number for word in phrase.words):
            last.aside += f", {text_of(phrase.words).lower()}"
        return is_attribute
    if _is_the_label(term, *at.run[-1]):
        last.label, last.is_quoted = phrase.quote.text, True
    elif not (is_attribute or _is_the_value(term, last)):
        return False
    elif "placeholder" not in phrase.keys:
        last.value = phrase.quote.text
    return True


def _is_the_label(quoted: Term, before: Term, part: Part) -> bool:
    """True of 'the button says "Order"' and of 'one button, "Order"'."""
    phrase = quoted.phrase
    is_said = "label" in phrase.keys or phrase.opener in ("says", "reads")
    is_unlabelled = before.role is not None and not (before.modifiers or before.complement)
    is_next = phrase.opener != "with" and len(phrase.words) == 1
    is_open = bool(part.type) and not (part.is_quoted or part.options)
    return is_open and (is_said or (is_unlabelled and is_next))


def _is_the_value(quoted: Term, part: Part) -> bool:
    """True of 'a field "Tag" prefilled with "v2"' and of '"Open issues" and "47"'."""
    phrase = quoted.phrase
    if part.type == "text":
        return len(phrase.words) == 1 and phrase.opener in ("with", "next")
    is_amount = not quoted.noun and quoted.text.lstrip("$-")[:1].isdecimal()
    has_amount = part.value or any(letter.isdecimal() for letter in part.label)
    return is_amount and part.is_quoted and part.type in (None, "static") and not has_amount


def _names_an_option(term: Term) -> bool:
    """True of "a choice of red" and "radio buttons for Now", but not of "a dropdown for size"."""
    link = term.rest[0].key if term.rest else ""
    is_radio = term.noun[0].key == "radio" and link == "for" and term.rest[-1].is_name
    return is_radio or link in ("of", "between")


def _aside(term: Term) -> str:
    """A slider's range need not be in brackets: "from 5 to 60"."""
    words = [word for word in term.phrase.words[len(term.lead_in) + 1 :] if not word.is_quote]
    has_range = term.type == "slider" and any(word.is_number for word in words)
    return term.phrase.aside or (text_of(words).lower() if has_range else "")


def _close_run(at: Cursor, term: Term, kind: str) -> str:
    """Reads "cancel and delete buttons", whose noun is for the parts before it too."""
    for index, (before, part) in enumerate(reversed(at.run)):
        is_paired = index == 0 and term.phrase.opener in ("and", "/")
        is_alike = term.modifiers[0].is_name and before.phrase.words[0].is_name and not part.value
        if part.type or before.has_article or not (is_paired or is_alike):
            break
        part.type = kind
    is_alone = not (at.last and at.last.type == kind) and not term.has_article
    return "multi_choice" if kind == "checkbox" and is_alone else kind  # "Brand checkboxes".
