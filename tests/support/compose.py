"""Surfaces, chunks and a model's answers for compose's tests."""

import json

from eitherway.apps.compose._a2ui.surface import Surface
from tests.support.server import answer

UNUSUAL = "a recipe page with comments"


def component(key, kind, **properties):
    return {"id": key, "component": kind, **properties}


def messages(*components, **data):
    return Surface(list(components), data).messages("s")


def texts(result):
    drawn = result["messages"][-1]["updateComponents"]["components"]
    return [one.get("text") or one.get("label") for one in drawn]


def built(chunk, page="plain-page", **spec):
    return {"page": page, "slots": {"main": [{"chunk": chunk, "spec": spec}]}}


def specs(plan):
    """Each chunk of a plan, with its fields' labels."""
    placed = [one for slot in plan["slots"].values() for one in slot]
    return {
        one["chunk"]: [field["label"] for field in one.get("spec", {}).get("fields", ())]
        for one in placed
    }


def labels(**worded):
    return [{"name": name, "text": text} for name, text in worded.items()]


def assembly(chunk="comment-thread", *fields, title="Recipe"):
    parts = [{"chunk": chunk, "fields": fields}] if fields else []
    return answer({"title": title, "parts": parts, "ready_made": [] if fields else [chunk]})


def located(*slots):
    return answer({"slots": slots})


def edit(action, slot="main", chunk="", instead_of="", fields=(), **worded):
    one = {"action": action, "slot": slot, "chunk": chunk, "instead_of": instead_of}
    return answer({"edits": [one | {"labels": labels(**worded), "fields": fields}]})


def chunk(key="dice-tray", kind="block", root=None, **rest):
    root = root or {"component": "Text", "text": "Roll", "$label": "title", "$note": "Mine"}
    return {"id": key, "kind": kind, "description": "Of my own.", "root": root, **rest}


def folder_of(folder, *entries):
    folder.mkdir(exist_ok=True)
    for entry in entries:
        (folder / f"{entry['id']}.json").write_text(json.dumps(entry))
    return folder
