"""Alembic's entry point. `database.opened` supplies a connection that holds the write lock."""

from alembic import context

from eitherway._store.migrations import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    version_table=VERSION_TABLE,
    transactional_ddl=True,
)
with context.begin_transaction():
    context.run_migrations()
