import ast
import sys
import unicodedata

import pytest

from eitherway._batch.target import load
from eitherway._core.define import definition
from eitherway._core.define.fingerprint import fingerprints
from eitherway._core.define.new_characters import ADDED_IN
from eitherway._core.define.spelling import DIALECTS, Source
from tests.support.processes import PYTHON, run

SOURCE = '''
from functools import partial
from typing import Literal
import eitherway as ew

Queue = Literal["billing", "other"]
WORDS = {"refund", "invoice", "charge"}
WORDS.add("bill")
for extra in ["cost"]:
    WORDS |= {extra}
if WORDS:
    shortest = 3
UNRELATED = 1
text = "a script's own variable"

def mentions(text, shortest=shortest):
    return len(text) > shortest and any(word in text for word in WORDS)

def keep(answer, call, floor):
    return answer

@ew.decision(
    prompt="Route it.", deadline=2, compare=lambda a, b: a == b, accept=partial(keep, floor=1)
)
def route(text: str) -> Queue:
    """Its queue."""
    return "billing" if mentions(text) else "other"  # Money.
'''


def basis(file, source):
    definition._owners.clear()
    file.write_text(source)
    return load(f"{file}:route")._planner.definition.basis.split("-")


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("deadline=2", "deadline=3, max_disagreement=0.05", []),
        ("# Money.", "# Cash.", []),
        ("Its queue", "Where it goes", []),
        ('"other"  #', "('other')  #", []),
        ("UNRELATED = 1", "\n\nUNRELATED = 2", []),
        ("own variable", "variable", []),
        ('else "other"', 'else "billing"', ["rule"]),
        ('"charge"', '"fee"', ["rule"]),
        ('"bill")', '"bills")', ["rule"]),
        ('"cost"', '"price"', ["rule"]),
        ("shortest = 3", "shortest = 4", ["rule"]),
        ("any(word", "all(word", ["rule"]),
        ("a == b", "a[0] == b[0]", ["rule"]),
        ("Route it.", "Route it well.", ["question"]),
        ("deadline=2", "version=2", ["question"]),
        ("floor=1", "floor=2", ["question"]),
        ("return answer", "return answer.lower()", ["question"]),
        ('"billing", "other"]', '"billing", "legal", "other"]', ["question", "rule"]),
    ],
)
def test_which_edits_start_evidence_afresh(tmp_path, old, new, changed):
    before = basis(tmp_path / "before.py", SOURCE)
    edited = basis(tmp_path / "edited.py", SOURCE.replace(old, new))
    parts = zip(("question", "rule"), before, edited, strict=True)
    assert [part for part, one, other in parts if one != other] == changed


METHOD = '''
from pydantic import BaseModel
import eitherway as ew

class Answer(BaseModel):
    """What the model is told."""
    yes: bool

class Router:
    CUT = 3

    def is_long(self, text):
        return len(text) > self.CUT

    def unrelated(self):
        return 1

    @ew.decision(prompt="Is it long?")
    def decide(self, text: str) -> Answer:
        return Answer(yes=self.is_long(text))

route = Router().decide
'''


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [("CUT = 3", "CUT = 4", False), ("is told", "hears", False), ("return 1", "return 2", True)],
)
def test_a_method_s_basis_has_what_it_uses_of_its_class(tmp_path, old, new, same):
    before = basis(tmp_path / "before.py", METHOD)
    assert (before == basis(tmp_path / "edited.py", METHOD.replace(old, new))) == same


def test_code_with_no_source_has_one_basis_in_every_process():
    def basis_of(source, seed):
        source = source.replace("mentions(text) else", 'text in {"a", "b", "c"} else')
        code = f"{source}\nprint(route._planner.definition.basis)"
        return run([*PYTHON, "-c", code], PYTHONHASHSEED=seed).stdout

    assert basis_of(SOURCE, 1) == basis_of(SOURCE, 2) != basis_of(SOURCE.replace("==", "!="), 1)


def fields(call):
    return f"{call.args['text']}"


def plain(call):
    return f"It's {call.args!r:>{9}}\n" + 'a "b"'


def emoji(text):
    return "\U0001fa77" in text or r"\U0001fa77" in text


def test_every_python_has_the_fingerprints_that_released_versions_stored_on_any():
    """These were taken from the released code, on Python 3.11 and then on 3.12.0 to 3.14."""
    assert fingerprints(plain) == ("bc006e0019b3",)
    assert fingerprints(fields) == ("0b01bbe2bcbc", "c5908eab1a9a")
    stored = ("9a778868c41d", "7344cca925ed", "8fe3927fb22e")
    assert fingerprints(emoji, "Love \U0001fa77 \U0001fae9") == stored


def test_one_dialect_writes_what_the_running_python_does():
    tree = ast.parse(r'''
f"{a['k']} {x!r:>{w}} {x=} { {1: 2}[1]} {(lambda: 1)()} {a if b else c} {a, b} {{}}\n\t\\"
f"""{"it's"} {f"{a['k']}"} " '{x:'^5}"""
f'{x}"' "'" f"""{y} \'\'\' \"\"\" """
f"\U0001fa77 \U0001fae9 \x00 {x}'"
''')
    assert ast.unparse(tree) in [Source(tree).spelt(dialect) for dialect in DIALECTS]


def test_the_new_characters_of_the_running_python_are_listed():
    version = float(unicodedata.unidata_version.removesuffix(".0"))
    assert sys.version_info < (3, 12) or version in ADDED_IN
