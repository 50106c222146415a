"""A repository on the Hugging Face hub, with its failures put into our words."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from markscheme.errors import InputError, SetupError
from markscheme.settings import Settings
from markscheme.text import shorten

# The library reads these once, as it is imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_UPDATE_CHECK"] = "1"

import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils.tqdm import disable_progress_bars

# A program that uses markscheme may have imported it already.
huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True

_TIMEOUT_SECONDS = 30


class Repository:
    """One commit of it, so that files fetched minutes apart belong together."""

    def __init__(self, name: str) -> None:
        self.name = name
        token = Settings.load().variable("HF_TOKEN")
        self._hub = huggingface_hub.HfApi(endpoint=os.environ.get("HF_ENDPOINT"), token=token)
        with self._explained():
            listing = self._hub.model_info(name, files_metadata=True, timeout=_TIMEOUT_SECONDS)
        self._commit = listing.sha
        self._sizes = {file.rfilename: file.size for file in listing.siblings or ()}
        self.files = sorted(self._sizes)

    def size(self, files: Sequence[str]) -> int:
        return sum(self._sizes[file] or self._ask_size(file) for file in files)

    def download(self, files: Sequence[str], folder: Path, *, progress: bool) -> list[Path]:
        with self._explained(), nullcontext() if progress else disable_progress_bars():
            return [
                Path(self._hub.hf_hub_download(self.name, file, revision=self._commit, local_dir=folder))
                for file in files
            ]

    def _ask_size(self, file: str) -> int:
        """Some mirrors list files without their sizes."""
        url = huggingface_hub.hf_hub_url(self.name, file, revision=self._commit, endpoint=self._hub.endpoint)
        with self._explained():
            return self._hub.get_hf_file_metadata(url=url, timeout=_TIMEOUT_SECONDS).size or 0

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        # The library passes on the errors of whichever HTTP client and storage back end it is using.
        except Exception as error:
            if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
                raise InputError(
                    f"The Hugging Face hub has no model {self.name} that you may download "
                    f"(HTTP {error.response.status_code}). Check the spelling. For a private or gated model, "
                    "get access on its page and set HF_TOKEN. For a file on this machine, check the path."
                ) from error
            raise SetupError(
                f"{self.name} could not be downloaded from {self._hub.endpoint}: {shorten(str(error), 300)}\n"
                "Check the connection and try again, or name a GGUF file: local:path/to/model.gguf"
            ) from error
