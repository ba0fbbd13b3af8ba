"""The module's fields, as starlette-admin's. Each input holds its value without a script's help."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import starlette_admin as admin

from eitherway.apps.modgen._module import Field
from eitherway.apps.modgen._serve import values
from eitherway.apps.modgen._serve.saving import is_text_area


@dataclass
class Picker(admin.HasOne):
    form_template: str = "module/picker.html"
    title_of: Callable[[str], str] = str
    """Names the row that has a key."""


@dataclass
class ManyPicker(admin.HasMany):
    """Sets a new row's links. Later they may be thousands, and have a page of their own."""

    form_template: str = "module/picker.html"
    title_of: Callable[[str], str] = str
    exclude_from_list: bool | None = True
    exclude_from_detail: bool | None = True
    exclude_from_edit: bool | None = True


@dataclass
class _Choice(admin.StringField):
    """Also shows and keeps a stored value that is not on the list."""

    form_template: str = "module/choice.html"
    choices: tuple[str, ...] = ()


def input_for(field: Field, *, is_hidden: bool) -> admin.BaseField:
    kind = field.type.kind
    common: dict[str, Any] = {
        "name": field.name,
        "label": field.label,
        "help_text": field.description or None,
        "default": field.default,
        "getter": lambda _, item: values.to_form(item.row[field.name], field),
        "exclude_from_create": not field.is_editable,
        "exclude_from_edit": not field.is_editable,
        "exclude_from_list": is_hidden,
        "exclude_from_detail": is_hidden,
    }
    if kind == "boolean":
        return admin.BooleanField(**common)
    common["required"] = field.is_required
    if kind == "choice":
        return _Choice(**common, choices=field.type.choices)
    if is_text_area(field):
        return admin.TextAreaField(**common, rows=3)
    if field.is_secret:
        return admin.StringField(**common, placeholder="Never shown. Blank leaves it as it is")
    example = "automatic" if field.filled else values.EXAMPLES.get(kind)
    return admin.StringField(**common, placeholder=example)
