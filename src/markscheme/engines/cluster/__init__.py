"""The engine for many machines: DBOS queues on the history's own PostgreSQL.

The run's process is the coordinator. It puts jobs on a queue for each model and takes their outcomes
back; `markscheme worker` does them. Only this package knows DBOS, and this file loads without it.
"""

import importlib.util

from markscheme.core.errors import InputError, SetupError
from markscheme.database.location import Location


def require_cluster(db: str, remedy: str = "") -> None:
    """Raise InputError unless this machine can take part in a cluster on that database."""
    location = Location.parse(db)
    if location.path:
        raise InputError(
            f"A cluster shares one PostgreSQL database, and {location} is a SQLite file. "
            f"Give --db postgresql://USER@HOST/NAME{remedy}. `markscheme db copy` moves a history there."
        )
    if not importlib.util.find_spec("dbos"):
        raise SetupError('A cluster needs an extra. In the checkout: pip install ".[cluster]"')
