"""Alembic's entry point for apps' migrations. `app_tables` supplies the options."""

from alembic import context

context.configure(**context.config.attributes, transactional_ddl=True)
with context.begin_transaction():
    context.run_migrations()
