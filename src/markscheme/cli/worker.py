"""`markscheme worker`: do the jobs of runs that were started with `--engine cluster`."""

import click

from markscheme.cli.options import Command, db_option, option
from markscheme.core.errors import InputError


@click.command("worker", cls=Command)
@db_option
@option(
    "--heartbeat",
    metavar="SECONDS",
    type=float,
    default=5.0,
    help="How often to signal that this worker is alive. If it misses six signals, its jobs go to "
    "other workers. Default: 5.",
)
@option("--unsafe-no-sandbox", is_flag=True, help="Also take runs that execute code with no sandbox.")
@option("--run-applications", is_flag=True, help="Also take runs that test python: or command: code.")
def command(db: str, heartbeat: float, unsafe_no_sandbox: bool | None, run_applications: bool | None) -> None:
    """Work on runs that were started with --engine cluster.

    The calls are made with this machine's API keys.

    \b
    Example:
      markscheme worker --db postgresql://USER@HOST/NAME
    """
    from markscheme.database import Database
    from markscheme.engines.cluster import require_cluster

    if not 0.1 <= heartbeat <= 600:
        raise InputError(f"--heartbeat is {heartbeat}. Give a number from 0.1 to 600.")
    require_cluster(db)

    from markscheme.engines.cluster.worker import Worker
    from markscheme.reports.logs import logging_as_a_service
    from markscheme.runs.execution import stop_signals

    with (
        Database(db) as database,
        logging_as_a_service(),
        stop_signals(lambda: None) as signalled,
    ):
        worker = Worker(
            database,
            heartbeat_seconds=heartbeat,
            allows_unsafe=bool(unsafe_no_sandbox),
            may_run_code=bool(run_applications),
        )
        worker.serve(lambda: bool(signalled))
