"""Builds Python fragments for the templates. Text from the source enters only through `repr`."""

from sqlglot import exp, parse_one

from eitherway.apps.modgen import _conditions
from eitherway.apps.modgen._column_types import prefix_lengths, type_call
from eitherway.apps.modgen._module import Entity, Field, Module, Relation
from eitherway.apps.modgen._names import class_name

_PYTHON_TYPES = {
    "integer": "int",
    "decimal": "Decimal",
    "float": "float",
    "boolean": "bool",
    "date": "dt.date",
    "time": "dt.time",
    "datetime": "dt.datetime",
    "uuid": "UUID",
    "json": "Any",
    "binary": "bytes",
}


def model_type(field: Field) -> str:
    return _PYTHON_TYPES.get(field.type.kind, "str") + (" | None" if field.nullable else "")


def api_type(field: Field) -> str:
    """Returns the field's annotation in the API, with the column's limits."""
    kind = field.type
    match kind.kind:
        case "integer":
            return "Int64" if kind.size == 8 else "Int32"
        case "decimal" if kind.size:
            limits = f"max_digits={kind.size}, decimal_places={kind.scale or 0}"
            return f"Annotated[Decimal, Field({limits})]"
        case "string" if kind.size:
            return f"Annotated[str, Field(max_length={kind.size})]"
        case "choice":
            return f"Literal[{', '.join(map(repr, kind.choices))}]"
        case "date" | "datetime":
            return f"Annotated[{_PYTHON_TYPES[kind.kind]}, ISO_8601]"
    return _PYTHON_TYPES.get(kind.kind, "str")


def filtered_fields(entity: Entity) -> list[Field]:
    """Filtering or sorting by a secret would give it away."""
    return [f for f in entity.fields if f.type.kind not in ("json", "binary") and not f.is_secret]


def filters(field: Field) -> dict[str, str]:
    """Returns the annotation of each query parameter that filters by the field."""
    is_taken = field.name in ("limit", "offset", "q", "sort")
    found = {f"{field.name}__eq" if is_taken else field.name: api_type(field)}
    if field.type.kind in ("integer", "decimal", "float", "date", "time", "datetime"):
        found |= {f"{field.name}__{end}": api_type(field) for end in ("gte", "lte")}
    return found | ({f"{field.name}__null": "bool"} if field.nullable else {})


def key_type(field: Field) -> str:
    return "HexBytes" if field.type.kind == "binary" else api_type(field)


def column_type(field: Field) -> str:
    name, arguments, options = type_call(field)
    args = [*map(repr, arguments), *(f"{key}={value!r}" for key, value in options)]
    return "BIG_INTEGER" if name == "BigInteger" else f"sa.{name}({', '.join(args)})"


def baseline_column(field: Field, entity: Entity) -> str:
    options = _key_options(field, entity) or [f"nullable={field.nullable}"]
    options += [f"key={field.name!r}"] if field.column != field.name else []
    return f"sa.Column({field.column!r}, {column_type(field)}, {', '.join(options)})"


def column_arguments(field: Field, entity: Entity) -> str:
    kind = "AsText()" if field.type.kind == "text" and field.type.named else column_type(field)
    if field.type.kind == "datetime":
        kind += '.with_variant(SqliteDateTime(), "sqlite")'
    parts = [kind]
    if field.column != field.name:
        parts = [repr(field.column), kind, f"key={field.name!r}"]
    parts += _key_options(field, entity)
    now = "sa.func.current_date()" if field.type.kind == "date" else "sa.func.now()"
    namespace = f", {entity.namespace!r}" if entity.namespace else ""
    parts += {
        "next": [f"default=next_number({entity.table!r}, {field.column!r}{namespace})"],
        "now": [f"default={now}", f"onupdate={now}"] if field.touched else [f"default={now}"],
        "uuid": ["default=uuid4"],
        "computed": ["server_default=sa.FetchedValue()"],
    }.get(field.filled or "", [] if field.default is None else [f"default={field.default!r}"])
    if field.has_database_default and not field.filled:
        parts.append("server_default=sa.FetchedValue()")
    if field.description:
        parts.append(f"doc={field.description!r}")
    return ", ".join(parts)


def constraints(entity: Entity, module: Module) -> list[str]:
    found = [f"sa.UniqueConstraint({', '.join(map(repr, names))})" for names in entity.unique]
    found += [_foreign_key(relation, module) for relation in entity.relations]
    found += [
        f"sa.CheckConstraint({_expression(parse_one(one.condition), entity)}, name={one.name!r})"
        for one in entity.checks
    ]
    for index in entity.indexes:
        lengths = prefix_lengths(map(entity.field, index.fields))
        options = f", mysql_length={lengths!r}" if lengths else ""
        found.append(f"sa.Index({index.name!r}, {', '.join(map(repr, index.fields))}{options})")
    return found


def _foreign_key(relation: Relation, module: Module) -> str:
    target = module.entity(relation.target)
    table = ".".join(filter(None, [target.namespace, target.table]))
    columns = [f"{table}.{name}" for name in relation.target_fields]
    on_delete = f", ondelete={relation.on_delete!r}" if relation.on_delete else ""
    return f"sa.ForeignKeyConstraint({list(relation.fields)!r}, {columns!r}{on_delete})"


def relationship(relation: Relation, entity: Entity) -> str:
    """Declares a read-only relationship, so that two which share a column cannot conflict."""
    target = class_name(relation.target)
    local = ", ".join(f"{class_name(entity.name)}.{name}" for name in relation.fields)
    remote = ", ".join(f"{target}.{name}" for name in relation.target_fields)
    side = f", remote_side='[{remote}]'" if relation.target == entity.name else ""
    kind = target if entity.requires(relation) else f"{target} | None"
    return f"Mapped[{kind}] = relationship(foreign_keys='[{local}]'{side}, viewonly=True)"


def _key_options(field: Field, entity: Entity) -> list[str]:
    if field.name not in entity.key:
        return []
    is_given = field.filled != "serial" and field.type.kind == "integer"
    return ["primary_key=True", *(["autoincrement=False"] if is_given else [])]


def _expression(node: exp.Expr, entity: Entity) -> str:
    """Writes a portable condition as a SQLAlchemy expression, which each database then quotes."""

    def of(*parts: exp.Expr) -> str:
        return ", ".join(_expression(part, entity) for part in parts)

    def operand(part: exp.Expr) -> str:
        return of(part) if part.find(exp.Column) else f"sa.literal({of(part)})"

    match node:
        case exp.Column():
            return f"sa.column({entity.field(node.name).column!r})"
        case exp.Literal() if node.is_string:
            return repr(node.name)
        case exp.Literal():
            return repr(float(node.name) if "." in node.name else int(node.name))
        case exp.Boolean() | exp.Null():
            return repr(node.to_py())
        case exp.Paren():
            return of(node.this)
        case exp.Neg():
            return f"(-{of(node.this)})"
        case exp.Not():
            return f"sa.not_({of(node.this)})"
        case exp.And() | exp.Or():
            return f"sa.{node.key}_({of(*node.flatten())})"
        case exp.In():
            return f"{operand(node.this)}.in_([{of(*node.expressions)}])"
        case exp.Between():
            return f"{operand(node.this)}.between({of(node.args['low'], node.args['high'])})"
        case exp.Is():
            return f"{operand(node.this)}.{'is_not' if node.args.get('negate') else 'is_'}(None)"
    if name := _conditions.FUNCTIONS.get(type(node)):
        return f"sa.func.{name}({of(node.this)})"
    return f"({operand(node.this)} {_conditions.OPERATORS[type(node)]} {of(node.expression)})"
