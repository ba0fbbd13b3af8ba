import pytest

from eitherway._cli.batch.target import load
from eitherway._core import definition
from tests.support.processes import PYTHON, run

SOURCE = '''
from functools import partial
from typing import Literal
import eitherway as ew

Queue = Literal["billing", "other"]
WORDS = {"refund", "invoice", "charge"}
UNRELATED = 1
text = "a script's own variable"

def mentions(text):
    return any(word in text for word in WORDS)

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
    return load(f"{file}:route")._plan.definition.basis.split("-")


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


def test_code_with_no_source_has_one_basis_in_every_process():
    def basis_of(source, seed):
        source = source.replace("mentions(text) else", 'text in {"a", "b", "c"} else')
        code = f"{source}\nprint(route._plan.definition.basis)"
        return run([*PYTHON, "-c", code], PYTHONHASHSEED=seed).stdout

    assert basis_of(SOURCE, 1) == basis_of(SOURCE, 2) != basis_of(SOURCE.replace("==", "!="), 1)
