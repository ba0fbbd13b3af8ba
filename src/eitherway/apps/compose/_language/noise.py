"""Removes from a request what says how the UI looks or travels, so that only its content counts."""

import re

from eitherway.apps.compose._language.words import ENGLISH

QUOTE = (
    r"""(?:"[^"\n]+"|\u201c[^\u201d\n]+\u201d|`[^`\n]+`|(?<!\w)['\u2018][^\n]+?['\u2019](?!\w))"""
)

_NOISE = ENGLISH["noise"]
_LEAD = r"(?:(?:with|in|on|using|use|as|and) )?(?:(?:an?|the) )?"
_ID = rf"(?:{QUOTE}|[\w-]+)"
_IDENTIFIER = r"""['"`](?-i:[a-z])\w*['"`]"""
_TERM = rf"""\b(?:{"|".join(_NOISE["protocol"])})\b"""
_PROTOCOL = rf"""(?:['"`]{_TERM}['"`]|{_TERM})"""
_PATTERNS = (
    r"^\s*(?:\[[\w -]{1,20}\]|(?-i:[A-Z]{2,10})-\d+\b:?)",  # A ticket's number.
    rf"^\s*(?:{_NOISE['tickets']}):(?! *\w+,)",
    rf"\b{_LEAD}surface(?: with| whose)? ?(?:id|named|called)(?: must be| should be| of| is)?"
    rf"[ :=]+{_ID}",
    rf"\b(?-i:{_NOISE['speech']})\b,?",
    rf"^\s*(?:{_NOISE['asking']})(?: (?:{_NOISE['polite']}))+(?: \w+)?(?= an? )",
    # Whole sentences that instruct a model.
    r"(?:^|(?<=[.\n] )|(?<=\n))(?:you are an?|bind|respond|output (?:only|must)|use only"
    r"|(?:task|catalog)(?=: (?:generate|standard|basic))|root component)\b[^\n]*?"
    r"(?:\.(?=\s|$)|(?=\n)|$)",
    # A button's event.
    r"\b(?:that |which )?(?:dispatch|fire|trigger|emit)(?:e?s)? "
    rf"(?=(?:an? |the )?(?:action|event|{_IDENTIFIER}|[a-z]+_))[^,;.\n]*",
    rf"\b(?:action|event|id)(?: named| name)?[ :=]+{_IDENTIFIER}",
    r"\b(?:bound|binds?|binding)\b(?: [\w-]+){0,4}? to [^,;)\n]*?(?=[,;)\n]|\.\s|\.?$| and )",
    r"\b(?:from )?https?://[^\s,]*[\w/]",
    r"\bwith (?:the )?actions? [a-z]+_\w+(?: and [a-z]+_\w+)*",
    r"""(?<![\w/])['"`]?/[a-z_][\w/]*['"`]?""",  # A path in the data.
    rf"(?:\b{_LEAD})?(?:valid )?{_PROTOCOL}(?: (?:{_NOISE['protocol_nouns']})\b)?"
    rf"(?:(?<=surface) {QUOTE})?",
    # In "a dark mode toggle" the style is the content.
    rf"\b{_LEAD}(?:{'|'.join(_NOISE['style'])})\b(?>(?:[- ]?(?:{_NOISE['style_nouns']})\b)*)"
    r"(?! (?:toggle|switch|picker|selector|setting|option))",
)
_NOISE_OR_QUOTE = re.compile(f"{'|'.join(_PATTERNS)}|(?P<quote>{QUOTE})", re.IGNORECASE)
_SETTINGS, _SETTING = (re.compile(_NOISE[name], re.IGNORECASE) for name in ("settings", "setting"))
_COMPONENT_NAME = re.compile(
    r"\b([A-Z][a-z]+)(Field|Chart|Picker|Player|Bar|Table|Grid|View)(s?)\b"
)


def noise_in(text: str) -> list[tuple[int, int]]:
    """Where each piece of noise starts and ends. A quote is never noise."""
    has_settings = _SETTINGS.search(text)
    return [
        found.span()
        for found in _NOISE_OR_QUOTE.finditer(text)
        if not (found["quote"] or (has_settings and _SETTING.fullmatch(found[0])))
    ]


def without_noise(text: str) -> str:
    """Also spells out a component's name, `BarChart` as "bar chart"."""
    for start, end in reversed(noise_in(text)):
        text = f"{text[:start]} {text[end:]}"
    text = text.replace("DateTimeInput", "date input")
    return _COMPONENT_NAME.sub(lambda found: f"{found[1]} {found[2]}{found[3]}".lower(), text)
