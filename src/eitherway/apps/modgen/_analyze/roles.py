"""Resolves each table's foreign keys, and assigns its role: entity, join or bookkeeping."""

import re

from eitherway.apps.modgen._analyze.schema import Reference, Schema, Table
from eitherway.apps.modgen._names import snake

_BOOKKEEPING = re.compile(
    r"_*(\w+_)?(schema_migrations?|schema_(version|info|history)|alembic_version|migrations_lock)|"
    r"_*((django|knex|prisma|sqlx|drizzle|typeorm|gorp|mikro_orm|kysely|payload|south|db)_)?migrations?"
    r"(_?history|_versions?|_lock)?|"
    r"ar_internal_metadata|databasechangelog(lock)?|database_change_log(_lock)?|sequelize_?meta|"
    r"_*ef_?migrations_?history|goose_db_version|doctrine_migration_versions|phinxlog|pgmigrations|"
    r"_*diesel_schema_migrations|typeorm_metadata|spatial_ref_sys|android_metadata|room_master_table"
)
# SQLite keeps a full-text or R-tree index in tables with these endings.
_SHADOW_SUFFIXES = (
    {"data", "idx", "config", "content", "docsize"},
    {"segments", "segdir", "content", "docsize", "stat"},
    {"node", "rowid", "parent"},
)
_TIMESTAMP_NAME = re.compile(
    r"(date_|last_)?(created?|creation|inserted|updated?|modified|added)(_(at|on|date|time))?"
)


def assign_roles(schema: Schema) -> None:
    for table in schema.tables.values():
        if _BOOKKEEPING.fullmatch(snake(table.name)) or _is_shadow_table(table, schema):
            table.role = "bookkeeping"
        table.key = _existing(table, table.key)
        table.unique = [columns for names in table.unique if (columns := _existing(table, names))]
    entities = [table for table in schema.tables.values() if table.role == "entity"]
    by_stem = {stem: table for table in reversed(entities) for stem in _singular_forms(table.name)}
    for table in entities:
        table.references = [
            ref for ref in table.references if _resolve_reference(ref, table, schema)
        ]
        table.references += _infer_references(table, by_stem)
    referred_to = {reference.target for table in entities for reference in table.references}
    for table in entities:
        if table.full_name not in referred_to and _is_join_table(table):
            table.role = "join"


def _existing(table: Table, names: list[str]) -> list[str]:
    """Returns the names as the table spells them, or none if any is not a column."""
    columns = [table.column(name) for name in names]
    return list(dict.fromkeys(c.name for c in columns if c)) if all(columns) else []


def _is_shadow_table(table: Table, schema: Schema) -> bool:
    stem, _, ending = table.name.rpartition("_")
    return schema.dialect == "sqlite" and any(
        ending in group and sum(f"{stem}_{suffix}" in schema.tables for suffix in group) >= 3
        for group in _SHADOW_SUFFIXES
    )


def _resolve_reference(reference: Reference, table: Table, schema: Schema) -> bool:
    """Normalizes the names in a foreign key. Returns False, with a note, if it targets no key."""
    target_name, target = reference.target, schema.table(reference.target, table)
    reference.columns = _existing(table, reference.columns)
    if target and target.role == "entity" and reference.columns:
        reference.target = target.full_name
        reference.target_columns = _existing(target, reference.target_columns or target.key)
        is_a_key = set(reference.target_columns) in map(set, (target.key, *target.unique))
        if is_a_key and len(reference.columns) == len(reference.target_columns):
            return True
    schema.notes.append(
        f"A foreign key of {table.full_name} leads to no key of {target_name}, and is left out."
    )
    return False


def _infer_references(table: Table, by_stem: dict[str, Table]) -> list[Reference]:
    """Infers foreign keys from column names like `shelf_id`, as many schemas declare none."""
    declared = {name for reference in table.references for name in reference.columns}
    found = []
    # Skip columns with a default: it is usually 0 for "none", which a foreign key would reject.
    for column in (c for c in table.columns if c.name not in declared and c.default is None):
        stem = re.fullmatch(r"(\w+?)_id", snake(column.name))
        target = by_stem.get(stem[1]) if stem else None
        key = target.column(target.key[0]) if target and len(target.key) == 1 else None
        if target is None or key is None or target is table:
            continue
        if [column.name] != table.key and key.type.kind == column.type.kind:
            found.append(Reference([column.name], target.full_name, [key.name], by_name=True))
    return found


def _singular_forms(name: str) -> list[str]:
    plain = snake(name)
    endings = (("ies", "y"), ("ves", "f"), ("es", ""), ("s", ""), ("people", "person"), ("", ""))
    return [
        plain.removesuffix(plural) + singular
        for plural, singular in endings
        if plain.endswith(plural)
    ]


def _is_join_table(table: Table) -> bool:
    """Whether the table has only foreign keys, and at most an id and timestamps besides."""
    links = {tuple(reference.columns) for reference in table.references}
    linking = {name for columns in links for name in columns}
    others = [column for column in table.columns if column.name not in linking]
    return (
        len(links) >= 2
        and tuple(table.key) not in links
        and all(
            ([column.name] == table.key and column.type.kind in ("integer", "uuid"))
            or _TIMESTAMP_NAME.fullmatch(snake(column.name))
            for column in others
        )
    )
