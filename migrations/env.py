"""Alembic's entry point. markscheme passes in an open connection; the `alembic` command uses alembic.ini."""

import sqlalchemy as sa
from alembic import context

from markscheme.database.tables import metadata


def migrate(connection: sa.Connection) -> None:
    # SQLite can alter a table only by rebuilding it, which batch mode does.
    context.configure(connection=connection, target_metadata=metadata, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    with sa.create_engine(context.config.get_main_option("sqlalchemy.url", "")).begin() as opened:
        migrate(opened)
