"""Settles each table's relations, and whether it is an entity."""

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
_SHADOWS = (
    {"data", "idx", "config", "content", "docsize"},
    {"segments", "segdir", "content", "docsize", "stat"},
    {"node", "rowid", "parent"},
)
_AUDIT = re.compile(
    r"(date_|last_)?(created?|creation|inserted|updated?|modified|added)(_(at|on|date|time))?"
)


def settle(schema: Schema) -> None:
    for table in schema.tables.values():
        if _BOOKKEEPING.fullmatch(snake(table.name)) or _is_a_shadow(table, schema):
            table.role = "bookkeeping"
        table.key = _existing(table, table.key)
        table.unique = [own for names in table.unique if (own := _existing(table, names))]
    kept = [table for table in schema.tables.values() if table.role == "entity"]
    by_stem = {stem: table for table in reversed(kept) for stem in _stems(table.name)}
    for table in kept:
        table.references = [ref for ref in table.references if _holds(ref, table, schema)]
        table.references += _by_name(table, by_stem)
    referred_to = {reference.target for table in kept for reference in table.references}
    for table in kept:
        if table.full_name not in referred_to and _only_joins(table):
            table.role = "join"


def _existing(table: Table, names: list[str]) -> list[str]:
    columns = [table.column(name) for name in names]
    return list(dict.fromkeys(c.name for c in columns if c)) if all(columns) else []


def _is_a_shadow(table: Table, schema: Schema) -> bool:
    stem, _, ending = table.name.rpartition("_")
    return schema.dialect == "sqlite" and any(
        ending in group and sum(f"{stem}_{one}" in schema.tables for one in group) >= 3
        for group in _SHADOWS
    )


def _holds(reference: Reference, table: Table, schema: Schema) -> bool:
    """Spells its names as the tables do. One that leads to no key is noted, and dropped."""
    written, target = reference.target, schema.table(reference.target, table)
    reference.columns = _existing(table, reference.columns)
    if target and target.role == "entity" and reference.columns:
        reference.target = target.full_name
        reference.target_columns = _existing(target, reference.target_columns or target.key)
        is_a_key = set(reference.target_columns) in map(set, (target.key, *target.unique))
        if is_a_key and len(reference.columns) == len(reference.target_columns):
            return True
    schema.notes.append(
        f"A foreign key of {table.full_name} leads to no key of {written}, and is left out."
    )
    return False


def _by_name(table: Table, by_stem: dict[str, Table]) -> list[Reference]:
    """Many schemas declare no foreign key, and only name a column `shelf_id`."""
    declared = {name for reference in table.references for name in reference.columns}
    found = []
    # A default there is a 0 for "none", which no foreign key would allow.
    for column in (c for c in table.columns if c.name not in declared and c.default is None):
        stem = re.fullmatch(r"(\w+?)_id", snake(column.name))
        target = by_stem.get(stem[1]) if stem else None
        key = target.column(target.key[0]) if target and len(target.key) == 1 else None
        is_own_key = [column.name] == table.key
        if (
            target
            and key
            and target is not table
            and not is_own_key
            and key.type.kind == column.type.kind
        ):
            found.append(Reference([column.name], target.full_name, [key.name], by_name=True))
    return found


def _stems(name: str) -> list[str]:
    plain = snake(name)
    endings = (("ies", "y"), ("ves", "f"), ("es", ""), ("s", ""), ("people", "person"), ("", ""))
    return [plain.removesuffix(many) + one for many, one in endings if plain.endswith(many)]


def _only_joins(table: Table) -> bool:
    """Besides its references it has at most an id and the times when it was written."""
    links = {tuple(reference.columns) for reference in table.references}
    linking = {name for columns in links for name in columns}
    own = [column for column in table.columns if column.name not in linking]
    return (
        len(links) >= 2
        and tuple(table.key) not in links
        and all(
            ([column.name] == table.key and column.type.kind in ("integer", "uuid"))
            or _AUDIT.fullmatch(snake(column.name))
            for column in own
        )
    )
