"""Tell living workers from dead ones. DBOS by itself never gives a dead worker's jobs to another."""

import logging
import time

from markscheme.core.text import counted
from markscheme.database import Database
from markscheme.database.cluster import Heartbeat, heartbeats
from markscheme.engines.cluster.messages import BEATS_UNTIL_DEAD, BEATS_UNTIL_MISSING, VERSION

log = logging.getLogger(__name__)


class LiveWorkers:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._missed_since: dict[str, float] = {}
        self._last_said: str | None = None
        self._last_had_workers = time.monotonic()
        self.ready = 0
        """How many workers can take our jobs."""
        self.dead: list[str] = []

    @property
    def seconds_without_workers(self) -> float:
        return time.monotonic() - self._last_had_workers

    def take_heartbeats(self) -> None:
        beats, now = heartbeats(self._db), time.monotonic()
        missing = [beat for beat in beats if _is_missing(beat)]
        self._missed_since = {beat.name: self._missed_since.get(beat.name, now) for beat in missing}
        # After an outage of the database every worker looks missing, so each gets time to speak up.
        grace = BEATS_UNTIL_DEAD - BEATS_UNTIL_MISSING
        self.dead = [
            b.name for b in missing if now - self._missed_since[b.name] > grace * b.heartbeat_seconds
        ]
        taking = [beat for beat in beats if beat.takes_jobs and not _is_missing(beat)]
        self.ready = sum(beat.version == VERSION for beat in taking)
        if self.ready:
            self._last_had_workers = now
        self._announce({beat.version for beat in taking} - {VERSION})

    def _announce(self, other_versions: set[str]) -> None:
        news = (
            f"{counted(self.ready, 'worker')} taking jobs."
            if self.ready
            else "No worker is alive. Waiting for one: start `markscheme worker` with the same --db."
        )
        if other_versions:
            news += (
                f" Workers of version {', '.join(sorted(other_versions))} cannot serve this one, {VERSION}."
            )
        if news != self._last_said:
            self._last_said = news
            log.warning("%s", news)


def _is_missing(beat: Heartbeat) -> bool:
    return beat.silent_seconds > BEATS_UNTIL_MISSING * beat.heartbeat_seconds
