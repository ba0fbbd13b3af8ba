"""Changes to a model's JSON that make it mean exactly what the model wrote."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from eitherway._models.parsing import WrittenFloat
from eitherway._models.schema import Json

_DECIMAL = "x-decimal"


class _MarkingDecimals(GenerateJsonSchema):
    def decimal_schema(self, schema: Any) -> Json:
        return {_DECIMAL: True}


def decimal_map(adapter: TypeAdapter[Any]) -> Json | None:
    """A schema that marks where the type has a `Decimal`, or None if it has none."""
    schema = adapter.json_schema(schema_generator=_MarkingDecimals)
    return schema if repr(_DECIMAL) in repr(schema) else None


def with_exact_decimals(data: Any, node: Any, root: Json) -> Any:
    """Turn numbers for `Decimal`s into strings. Read as a float, 19.90 would become 19.9."""
    if not isinstance(node, dict):
        return data
    if "$ref" in node:
        node = root["$defs"][node["$ref"].rpartition("/")[2]]
    if isinstance(data, dict) and any(  # The member of a union that it is not.
        "const" in field and data.get(name, field["const"]) != field["const"]
        for name, field in node.get("properties", {}).items()
    ):
        return data
    for member in (*node.get("anyOf", ()), *node.get("oneOf", ())):
        data = with_exact_decimals(data, member, root)
    if isinstance(data, dict):
        fields, others = node.get("properties", {}), node.get("additionalProperties")
        return {k: with_exact_decimals(v, fields.get(k, others), root) for k, v in data.items()}
    if isinstance(data, list):
        first, others = dict(enumerate(node.get("prefixItems", ()))), node.get("items")
        return [with_exact_decimals(v, first.get(i, others), root) for i, v in enumerate(data)]
    return data.text if isinstance(data, WrittenFloat) and node.get(_DECIMAL) else data


def with_choices_respelt(data: Any, error: ValidationError, choices: Sequence[Any]) -> Any:
    """Correct "Billing" to "billing", or "4" to 4, where just one of a field's choices fits."""
    for problem in error.errors(include_url=False):
        path, context = problem["loc"], problem.get("ctx", {})
        if problem["type"] in ("literal_error", "enum"):
            written, allowed = problem["input"], context["expected"]
        elif problem["type"] == "union_tag_invalid":
            written, allowed = context["tag"], context["expected_tags"]
            path = (*path, context["discriminator"].split(" | ")[-1].strip("'"))
        else:
            continue
        alike = [one for one in choices if str(one).casefold() == str(written).casefold()]
        # `allowed` lists this field's choices, as in "1, 14 or '4'".
        same = [
            c for c in alike if re.search(rf"(?<![\w'.-]){re.escape(repr(c))}(?![\w.])", allowed)
        ]
        if isinstance(written, str | int) and len(same) == 1:
            data = _replaced(data, path, written, same[0])
    return data


def _replaced(data: Any, path: tuple[int | str, ...], old: object, new: object) -> Any:
    if data == old:
        return new
    # A path also names the members of unions, which are skipped.
    for depth, key in enumerate(path):
        if isinstance(data, dict) and key in data:
            return {**data, key: _replaced(data[key], path[depth + 1 :], old, new)}
        if isinstance(data, list) and isinstance(key, int) and key < len(data):
            item = _replaced(data[key], path[depth + 1 :], old, new)
            return [*data[:key], item, *data[key + 1 :]]
    return data
