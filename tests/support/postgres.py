"""A throw-away PostgreSQL server, in a temporary folder and on a free port.

A test marked `both_databases` runs on SQLite and on this, and one marked `on_postgres` only on this.
"""

import importlib.util
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

USER, PASSWORD = "marker", "never-show-this-7f3a"


def find_programs():
    """The folder with the server's programs, which Debian keeps off the path; or None if we cannot run it."""
    on_path = shutil.which("initdb")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    if not (on_path or debian) or not importlib.util.find_spec("psycopg"):
        return None
    return Path(on_path or debian[-1]).resolve().parent


class Postgres:
    def __init__(self, *, durable=False, host="127.0.0.1"):
        self._programs = find_programs()
        self._folder = Path(tempfile.mkdtemp(prefix="markscheme-postgres-"))
        self._data = self._folder / "data"
        self._names = (f"test_{number}" for number in itertools.count())
        self._as_owner = []
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # The server refuses to run as root.
            shutil.chown(self._folder, "nobody")
            self._as_owner = ["setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.host, self.port = host, probe.getsockname()[1]
        password_file = self._folder / "password"
        password_file.write_text(PASSWORD, encoding="utf-8")
        password_file.chmod(0o644)
        self._run(
            *("initdb", "--no-sync", "--auth=password", "--encoding=UTF8", "--no-locale"),
            *(f"--username={USER}", f"--pwfile={password_file}"),
        )
        with (self._data / "pg_hba.conf").open("a", encoding="utf-8") as rules:
            rules.write("host all all samenet password\n")
        with (self._data / "postgresql.conf").open("a", encoding="utf-8") as settings:
            settings.write(f"listen_addresses = '{host}'\nport = {self.port}\nunix_socket_directories = ''\n")
            # Far from UTC, so that a time read in the session's zone shows up as wrong.
            settings.write(f"fsync = {durable}\ntimezone = 'Asia/Kathmandu'\n")
        self.start()

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "server.log")

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def close(self):
        if (self._data / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self._folder)

    @property
    def pid(self):
        return int((self._data / "postmaster.pid").read_text(encoding="utf-8").split()[0])

    def url(self, name):
        return f"postgresql://{USER}:{PASSWORD}@{self.host}:{self.port}/{name}"

    def sql(self, statement, url=None):
        import psycopg

        with psycopg.connect(url or self.url("postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self):
        """The URL of an empty database, which sorts text as English does, like most real ones."""
        name = next(self._names)
        self.sql(f"CREATE DATABASE {name} TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'")
        return self.url(name)

    def drop(self, url):
        self.sql(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _run(self, program, *arguments):
        command = [*self._as_owner, self._programs / program, "-D", self._data, *arguments]
        ended = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, check=False)
        assert ended.returncode == 0, ended.stdout + ended.stderr
