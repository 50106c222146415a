"""Images that go with questions. A question file can reach only pictures in its own folder."""

import base64
import re
from pathlib import Path
from typing import Any

from markscheme.core.text import shorten
from markscheme.questions.cells import text_of
from markscheme.questions.findings import Unreadable
from markscheme.questions.limits import MEGABYTE, MOST_BYTES_OF_IMAGES, MOST_IMAGE_BYTES

_SIGNATURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF.{4}WEBP",
}


class Images:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._urls: dict[Path, str] = {}
        self._size = 0

    def __contains__(self, path: Path) -> bool:
        return bool(self._urls) and path.resolve() in self._urls

    def url(self, value: Any, column: str, beside: Path) -> str | None:
        """A `data:` URL for the file that a cell names, or for the picture that a Parquet cell holds."""
        if isinstance(value, dict):
            value = value.get("bytes") or value.get("path")
        if isinstance(value, bytes):
            return self._encoded(value, f"'{column}'")
        if not (name := text_of(value, column)):
            return None
        called = f"the image '{shorten(name, 60)}'"
        if re.match(r"[a-zA-Z][a-zA-Z0-9+.-]+:", name):
            raise Unreadable(f"{called} is a URL. Save it beside the questions, and give its file name.")
        path = self._find(name.replace("\\", "/"), beside, called)
        if path not in self._urls:
            with path.open("rb") as file:
                self._urls[path] = self._encoded(file.read(MOST_IMAGE_BYTES + 1), called)
        return self._urls[path]

    def _find(self, name: str, beside: Path, called: str) -> Path:
        outside = Unreadable(f"{called} is outside the questions' folder. Copy it beside the questions.")
        if name.startswith("//"):  # On Windows, merely resolving this would contact another machine.
            raise outside
        try:
            paths = [(folder / name).resolve() for folder in (beside.parent, self._folder)]
            inside = [path for path in paths if path.is_relative_to(self._folder)]
            found = next((path for path in inside if path.is_file()), None)
        except (OSError, RuntimeError, ValueError) as error:
            raise Unreadable(f"{called} is not a usable file name. Correct it.") from error
        if not inside:
            raise outside
        if found is None:
            raise Unreadable(f"{called} does not exist. Give its path from the question file's folder.")
        return found

    def _encoded(self, data: bytes, called: str) -> str:
        kind = next((kind for kind, start in _SIGNATURES.items() if re.match(start, data, re.DOTALL)), None)
        if kind is None:
            raise Unreadable(f"{called} is not a PNG, JPEG, GIF or WebP picture. Convert it to one of those.")
        if len(data) > MOST_IMAGE_BYTES:
            raise Unreadable(f"{called} is over {MOST_IMAGE_BYTES // MEGABYTE} MB. Make it smaller.")
        self._size += len(data)
        if self._size > MOST_BYTES_OF_IMAGES:
            raise Unreadable(f"the images come to over {MOST_BYTES_OF_IMAGES // MEGABYTE} MB. Split the set.")
        return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
