"""Creates the tables that a database lacks."""

import sqlalchemy as sa

from eitherway.apps.modgen import _conditions
from eitherway.apps.modgen._column_types import prefix_lengths, type_call
from eitherway.apps.modgen._module import Check, Entity, Field, Module


def namespace_of(entity: Entity, engine: sa.Engine) -> str | None:
    return entity.namespace if engine.dialect.name == "postgresql" else None


def create_missing(module: Module, engine: sa.Engine) -> None:
    metadata, tables = sa.MetaData(), {}
    for entity in module.entities:
        tables[entity.name] = sa.Table(
            entity.table,
            metadata,
            *(_column(field, entity) for field in entity.fields),
            *(sa.UniqueConstraint(*names) for names in entity.unique),
            *(_check(check, entity, engine) for check in entity.checks),
            *(
                sa.Index(
                    i.name, *i.fields, mysql_length=prefix_lengths(map(entity.field, i.fields))
                )
                for i in entity.indexes
            ),
            schema=namespace_of(entity, engine),
        )
    for entity in module.entities:
        for relation in entity.relations:
            targets = [tables[relation.target].c[name] for name in relation.target_fields]
            link = sa.ForeignKeyConstraint(relation.fields, targets, ondelete=relation.on_delete)
            tables[entity.name].append_constraint(link)
    with engine.begin() as connection:
        wanted = {table.schema for table in tables.values() if table.schema}
        for namespace in sorted(wanted - set(sa.inspect(connection).get_schema_names())):
            connection.execute(sa.schema.CreateSchema(namespace))
        metadata.create_all(connection)


def _check(check: Check, entity: Entity, engine: sa.Engine) -> sa.CheckConstraint:
    dialect = engine.dialect.name
    sql = _conditions.for_database(check.condition, dialect, lambda name: entity.field(name).column)
    return sa.CheckConstraint(sa.literal_column(sql), name=check.name)


def _column(field: Field, entity: Entity) -> sa.Column[object]:
    name, arguments, options = type_call(field)
    kind = getattr(sa, name)(*arguments, **dict(options))
    if name == "BigInteger":  # SQLite auto-increments only an INTEGER column.
        kind = kind.with_variant(sa.Integer(), "sqlite")
    elif name == "Uuid":  # Values arrive as text, with hyphens.
        kind = kind.with_variant(sa.String(36), "sqlite", "mysql")
    elif name == "Text" and any(field.name in names for names in (entity.key, *entity.unique)):
        kind = kind.with_variant(sa.String(255), "mysql")
    elif name == "LargeBinary" and field.type.size:  # MySQL cannot use a BLOB as a key.
        kind = kind.with_variant(sa.VARBINARY(field.type.size), "mysql")
    return sa.Column(
        field.column,
        kind,
        key=field.name,
        primary_key=field.name in entity.key,
        autoincrement=field.filled == "serial",
        nullable=field.nullable,
    )
