"""A repository on the Hugging Face hub, with its failures put into our words."""

import errno
import functools
import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TypeVar

import tenacity

from markscheme.core.errors import InputError, SetupError
from markscheme.core.settings import Settings
from markscheme.core.text import announce, shorten

# The library reads these once, as it is imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_UPDATE_CHECK"] = "1"

import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils.tqdm import disable_progress_bars

# A program that uses markscheme may have imported it already.
huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True

Result = TypeVar("Result")
_TIMEOUT_SECONDS = 30
_REFUSED = (401, 403, 404)
_ATTEMPTS, FIRST_WAIT_SECONDS = 4, 1


class Repository:
    """One commit of it, so that files fetched minutes apart belong together."""

    def __init__(self, name: str) -> None:
        self.name = name
        token = Settings.load().variable("HF_TOKEN")
        self._hub = huggingface_hub.HfApi(endpoint=os.environ.get("HF_ENDPOINT"), token=token)
        listing = self._ask(lambda: self._hub.model_info(name, files_metadata=True, timeout=_TIMEOUT_SECONDS))
        self._commit = listing.sha
        self._sizes = {file.rfilename: file.size for file in listing.siblings or ()}
        self.files = sorted(self._sizes)

    def size(self, files: Sequence[str]) -> int:
        return sum(self._sizes[file] or self._ask_size(file) for file in files)

    def download(self, files: Sequence[str], folder: Path, *, progress: bool) -> list[Path]:
        def download(file: str) -> str:
            return self._hub.hf_hub_download(self.name, file, revision=self._commit, local_dir=folder)

        with nullcontext() if progress else disable_progress_bars():
            return [Path(self._ask(functools.partial(download, file))) for file in files]

    def _ask_size(self, file: str) -> int:
        """Some mirrors list files without their sizes."""
        url = huggingface_hub.hf_hub_url(self.name, file, revision=self._commit, endpoint=self._hub.endpoint)
        return self._ask(lambda: self._hub.get_hf_file_metadata(url=url, timeout=_TIMEOUT_SECONDS)).size or 0

    def _ask(self, request: Callable[[], Result]) -> Result:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=tenacity.wait_exponential(FIRST_WAIT_SECONDS),
            before_sleep=lambda _: announce(f"The download of {self.name} failed. Trying again."),
            reraise=True,
        )
        try:
            return retrying(request)
        # The library passes on the errors of whichever HTTP client and storage back end it is using.
        except Exception as error:
            if isinstance(error, HfHubHTTPError) and error.response.status_code in _REFUSED:
                raise InputError(
                    f"The Hugging Face hub has no model {self.name} that you may download "
                    f"(HTTP {error.response.status_code}). Check the spelling. For a private or gated model, "
                    "get access on its page and set HF_TOKEN. For a file on this machine, check the path."
                ) from error
            raise SetupError(
                f"{self.name} could not be downloaded from {self._hub.endpoint}: {shorten(str(error), 300)}\n"
                "Check the connection and try again, or name a GGUF file: local:path/to/model.gguf"
            ) from error


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, HfHubHTTPError):
        return error.response.status_code not in _REFUSED
    is_the_disk = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EACCES, errno.EROFS)
    return isinstance(error, Exception) and not is_the_disk
