"""Checks that the model's greeting and advice make no factual claim.

A figure, a change or the name of a measure is rejected, so that the model can try again. No deny
list is complete, so text that passes is shown only if all its words are also on an allow list.
"""

import re
import unicodedata

_FIGURES = r"""
    zero one two three four five six seven eight nine ten eleven twelve \w+teen twenty thirty forty
    fifty sixty seventy eighty ninety hundreds? thousands? millions? dozens? half halv\w+ quarters?
    once twice thrice doubl\w+ tripl\w+ quadrupl\w+ \w+fold couple pair both single several few many
    first second third fourth fifth sixth seventh eighth ninth tenth daily every\w* none no not
    nothing never ever always only percent\w* kgs? kilo\w* lbs? pounds? tons? tonnes? km miles?
    met(?:er|re)s? minutes? hours? days months? years? weeks [ivxlc]{2,}(?<!ill)(?<!civil)
"""
_CHANGES = r"""
    up\w* down\w* more less\w* fewer most least than better\w* wors\w+ best\w* above below over\w*
    under ahead behind beyond past further farther extra again back\w* return\w* come-?back still
    yet new\w* last previous\w* prior before earlier ago since versus vs compar\w+ usual\w* normal
    average highs? lows? ris(?:e|es|en|ing) rose rais\w+ f[ae]ll\w* drop\w* dip\w* gr[eo]w\w*
    shr[aiu]nk\w* gain\w* los[est]\w* losing increas\w+ decreas\w+ improv\w+ declin\w+ reduc\w+
    progress\w* regress\w* advanc\w+ climb\w* jump\w* leap\w* soar\w* surg\w+ spik\w+ \w*rocket\w*
    boost\w* bump\w* ramp\w* plung\w+ plummet\w* slump\w* slip\w* slid\w* s[aiu]nk\w* tank\w*
    crash\w* tumbl\w+ fad(?:e|ed|ing) cut\w* add\w* beat\w* top\w* exceed\w* surpass\w* eclips\w+
    out\w+ smash\w* crush\w* shatter\w* br(?:eak|oke)\w* peak\w* record\w* prs? pbs? milestone\w*
    streak\w* row consecutive straight same equal\w* match\w* level\w* flat\w* stead\w+ stab\w+ held
    hold\w* maintain\w* plateau\w* stall\w* stagna\w+ \w*chang\w+ trend\w* momentum trajectory
    rebound\w* bounc\w+ taper\w* deload\w* accelerat\w+ slow\w+ sped strengthen\w* weaken\w* miss\w*
    skip\w* off north south roof
"""
_SUBJECTS = r"""
    squat\w* bench\w* deadlift\w* press\w* lifts lifted sets? reps? repetitions? weights? load\w*
    tonnage volume max\w* totals? numbers? figures? stats? strength distance\w* mileage pace\w*
    speed\w* run\w* ran jog\w* rid(?:e|es|den|ing) rode cycl\w+ bik\w+ \w*marathon\w* workouts
    sessions frequency
"""
_COMPARATIVE_STEMS = """
    high low heavi light fast slow quick strong weak long short bigg small larg hard easi fitt great
    tough busi quiet clos sharp lean deep swift speedi
"""
_COMPARATIVES = [f"{stem}e(?:r|st)" for stem in _COMPARATIVE_STEMS.split()]
_DENIED = re.compile("|".join((_FIGURES + _CHANGES + _SUBJECTS).split() + _COMPARATIVES))
# These phrases contain a denied word, but claim nothing.
_IDIOMS = re.compile(r"\b(?:keep (?:it|that) up|keep up the|(?:show|warm)\w* up|cool down)\b")
_HARMLESS_WORDS = """
    a an and are as at athlete awesome basics be body bravo breathe brief brilliant care celebrate
    cheers coach commitment congrats congratulations consistent cool curious dedication discipline
    done drink eat effort enjoy enough excellent fantastic feel fine focus focused food for form
    fuel get give go going good got great hello here here's hey hi honest hydrate hydrated hydration
    if ill in is it it's job keep keeping kind let's listen look lovely luck make meals mind
    mobility motivated need next nice nutrition of on or patient plan plenty positive prioritise
    prioritize process properly protein proud recap recover recovery remember rest routine safe show
    showing sleep smart smile solid sore stay stretch summary sure take team technique thanks that
    that's the this time tired to train training trust warm water way week welcome well what when
    with wonderful work you your yourself
"""
_HARMLESS = frozenset(_HARMLESS_WORDS.split())
_PLAIN_CHARACTER = re.compile(r"[a-z .,!?'-]")


def claims_in(text: str) -> list[str]:
    """List the denied words, and any with a digit, an arrow or another non-English character."""
    plain = _normalise(text)
    signs = [word for word in plain.split() if _PLAIN_CHARACTER.sub("", word)]
    words = [word for word in re.findall("[a-z]+", plain) if _DENIED.fullmatch(word)]
    return list(dict.fromkeys([*signs, *words]))


def is_harmless(text: str) -> bool:
    """Whether every word is on the allow list. The text must already have passed `claims_in`."""
    return _HARMLESS.issuperset(re.findall(r"[a-z]+(?:'[a-z]+)?", _normalise(text)))


def _normalise(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return _IDIOMS.sub(" ", re.sub("[\u2013\u2014:;]", " ", plain))
