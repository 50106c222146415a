"""An HTTP service that `markscheme.toml` declares under `[students.NAME]`."""

import dataclasses
import functools
import json
import time
import weakref
from collections.abc import Sequence
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx2

from markscheme.core.columns import as_words, require_columns, row_of, values_in
from markscheme.core.errors import SetupError
from markscheme.core.records import Json, Question, Request
from markscheme.core.settings import Settings
from markscheme.core.text import digest, shorten
from markscheme.llm.directory import Directory
from markscheme.llm.failures import Cause, certificate_advice, retry_after
from markscheme.llm.providers import known_providers
from markscheme.students.apps.application import TIMED_OUT, Application, Asked, in_a_thread, result_by
from markscheme.students.apps.declaration import (
    VARIABLE,
    Declaration,
    each_text,
    is_sendable,
    place_of,
    read_declaration,
)
from markscheme.students.apps.returned import LARGEST_REPLY, too_large
from markscheme.students.apps.secrets import SECRET_NAME, without

_CONNECT_SECONDS = 15
_WORTH_A_RETRY = (408, 425, 429)


class Service(Application):
    """A run stores only a hash of the declaration, so whoever writes to a database cannot redirect a key."""

    runs_code = False

    @classmethod
    def locate(cls, name: str, directory: Directory) -> Json:
        return {"folder": str(Path.cwd())}

    @functools.cached_property
    def _settings(self) -> Settings:
        """The working folder's, or else those of the folder where the run began."""
        here = self._directory.settings
        return here if self.name in here.section("students") else Settings.load(Path(self._stored["folder"]))

    @functools.cached_property
    def _declared(self) -> Declaration:
        if (table := self._settings.section("students").get(self.name)) is None:
            raise SetupError(f"{place_of(self.name)} is missing. Declare it as it was when the run began.")
        providers = [*known_providers(Settings()).values(), *known_providers(self._settings).values()]
        return read_declaration(self.name, table, [provider.key_variable or "" for provider in providers])

    def as_it_is_now(self) -> Json:
        declared = self._declared
        return {
            "hash": digest(dataclasses.asdict(declared)),
            "own_version": declared.version,
            "returns_context": declared.context is not None,
            "returns_cost": declared.cost is not None,
        }

    def columns_given(self, row: Json) -> Json:
        return values_in(dict(row), self._declared.placeholders)

    def require_askable(self, questions: Sequence[Question], first: Request | str) -> None:
        super().require_askable(questions, first)
        known = {"messages"} | {column for question in questions for column in row_of(question)}
        require_columns(self._declared.placeholders, known, f"{place_of(self.name)}: body")

    def _load(self) -> None:
        declared, secrets = self._declared, self._scrub.also
        for name in declared.variables:
            secrets[name] = self._settings.variable(name) or ""
            if not (secrets[name] and is_sendable(secrets[name])):
                raise SetupError(
                    f"{self.name} needs {name} for a header. Put {name}=..., on one line of ASCII, "
                    "in a file named .env in this folder, or in the environment."
                )
        headers = {
            header: VARIABLE.sub(lambda found: secrets[found[1]], value).strip()
            for header, value in declared.headers.items()
        }
        try:
            self._client = httpx2.Client(
                headers={"User-Agent": "markscheme", "Accept-Encoding": "identity"},
                # A session cookie would let one question's answer depend on another's.
                cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
                limits=httpx2.Limits(max_connections=None),
                follow_redirects=False,
                trust_env=urlsplit(declared.url).hostname not in ("localhost", "127.0.0.1", "::1"),
            )
        except (ImportError, ValueError, OSError, httpx2.InvalidURL) as error:
            raise SetupError(
                f"{self.name} cannot be reached with this machine's proxy or certificates. "
                f"Check HTTPS_PROXY and ALL_PROXY.{certificate_advice()}"
            ) from error
        self._client.headers.update(headers)
        weakref.finalize(self, self._client.close).atexit = False
        self.takes_messages = "messages" in declared.placeholders

    def _call(self, asked: Asked, deadline: float) -> object:
        question = asked.latest if self.takes_messages else asked.whole
        values = values_in(dict(asked.row), self._declared.placeholders)
        body = self._declared.body_with(values | {"question": question, "messages": list(asked.messages)})
        # The library's timeout is for each read, so a reply that drips would outlast it.
        return self._read(result_by(deadline, in_a_thread(lambda: self._exchange(body, deadline))))

    def _exchange(self, body: Json, deadline: float) -> str:
        declared, seconds = self._declared, max(deadline - time.monotonic(), 0.001)
        timeout, received = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)), bytearray()
        try:
            url, sent = httpx2.URL(declared.url), None if declared.method == "GET" else body
            if sent is None:
                url = url.copy_merge_params({name: as_words(value) for name, value in body.items()})
            with self._client.stream(declared.method, url, json=sent, timeout=timeout) as reply:
                for chunk in reply.iter_bytes():
                    received += chunk
                    if len(received) > LARGEST_REPLY:
                        raise too_large()
                    if time.monotonic() >= deadline:
                        raise httpx2.ReadTimeout(TIMED_OUT)
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            if time.monotonic() >= deadline:
                raise self._failure(TIMED_OUT, cause=Cause.APP_TIMED_OUT) from None
            raise self._failure(f"The request to {urlsplit(declared.url).netloc} failed: {error}") from None
        text, status = received.decode("utf-8-sig", "replace"), reply.status_code
        if reply.is_success:
            return text
        said = "redirects are not followed, so give the final address as url." if reply.is_redirect else text
        raise self._failure(
            f"HTTP {status}: {said or 'no message'}",
            text,
            cause=Cause.APP_ERROR if status >= 500 or status in _WORTH_A_RETRY else Cause.APP_REFUSED,
            status=status,
            retry_after=retry_after(reply.headers),
        )

    def _secrets(self) -> list[tuple[str, str]]:
        """Not a plain word such as STAGE=production, which an answer may hold and must keep."""
        return [
            (name, self._scrub.also[name])
            for header, value in self._declared.headers.items()
            for name in VARIABLE.findall(value)
            if SECRET_NAME.search(f"{header} {name}") or not self._scrub.also[name].isalpha()
        ]

    def _read(self, text: str) -> Json:
        paths = self._declared.paths
        try:
            document = json.loads(text, strict=False) if any(paths.values()) else text
            parts = {name: _at(document, path) for name, path in paths.items()}
            # A service may quote its request's headers back.
            parts = each_text(parts, functools.partial(without, self._secrets()))
        except (ValueError, RecursionError):
            message = 'Its reply is not JSON. To take all of it as the answer, set answer = "".'
            raise self._failure(message, text, cause=Cause.APP_UNUSABLE) from None
        if isinstance(answer := parts["answer"], str | int | float):
            return {**parts, "answer": answer if isinstance(answer, str) else json.dumps(answer)}
        raise self._failure(
            f"Its reply has no text at {paths['answer']!r}, the answer in [students.{self.name}]. "
            f"It was: {shorten(self._scrub(text), 200)}",
            text,
            cause=Cause.APP_UNUSABLE,
        )


def _at(document: Any, path: str) -> Any:
    """`choices.0.text`, or None if there is no such part."""
    for step in filter(None, path.replace("[", ".").replace("]", "").split(".")):
        try:
            document = document[int(step)] if isinstance(document, list) else document[step]
        except (LookupError, TypeError, ValueError):
            return None
    return document
