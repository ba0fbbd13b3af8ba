"""Alembic's entry point, for the log and for apps. `database.upgrade` supplies the options."""

from alembic import context

context.configure(**context.config.attributes, transactional_ddl=True)
with context.begin_transaction():
    context.run_migrations()
