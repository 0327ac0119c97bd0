"""Fetch pretrained weights once, with progress. A cached copy is used without asking the network."""

import hashlib
import io
from pathlib import Path
from typing import Any

from onepix_core.arrays import Progress
from onepix_core.errors import OnepixError
from onepix_core.files import write_whole
from onepix_core.paths import cache_folder

_HUB_FILE = "model.safetensors"


class NotDownloaded(OnepixError):
    """The weights are not here, and could not be fetched."""


def cached_from_hub(repository: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(repository, _HUB_FILE)
    return Path(cached) if isinstance(cached, str) else None


def cached_from_url(url: str) -> Path | None:
    return path if (path := _path_for(url)).exists() else None


def from_hub(repository: str, name: str, on_progress: Progress | None) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from tqdm import tqdm

    done = size = 0

    class Reporter(tqdm):  # type: ignore[misc]
        """The hub keeps one bar for the bytes received and one for those written; the one in front is reported."""

        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **options | {"disable": False, "file": io.StringIO()})

        def display(self, *_: Any, **__: Any) -> None:
            nonlocal done, size
            size = size or int(self.total or 0)  # both start with the file's size, but one changes its total
            done = min(max(done, int(self.n)), size)
            if on_progress and size:
                on_progress(done, size)

    if cached := cached_from_hub(repository):
        return cached
    try:
        get_hf_file_metadata(hf_hub_url(repository, _HUB_FILE))  # offline, the download would retry for 23 s
        return Path(hf_hub_download(repository, _HUB_FILE, tqdm_class=Reporter))
    except Exception as error:  # the client's errors come from several HTTP libraries and share no base
        raise _failed(name) from error


def from_url(url: str, name: str, on_progress: Progress | None) -> Path:
    """Download one of torchvision's files, and check it against the start of the SHA-256 in its name."""
    import requests

    path = _path_for(url)
    if path.exists():
        return path
    content = bytearray()
    try:
        with requests.get(url, stream=True, timeout=15) as response:
            response.raise_for_status()
            total = int(response.headers.get("Content-Length", 0))
            for chunk in response.iter_content(2**20):
                content += chunk
                if on_progress and total:
                    on_progress(len(content), total)
    except requests.RequestException as error:
        raise _failed(name) from error
    if not hashlib.sha256(content).hexdigest().startswith(path.stem.rpartition("-")[2]):
        raise _failed(name)
    write_whole(path, content)
    return path


def _path_for(url: str) -> Path:
    return cache_folder() / url.rpartition("/")[2]


def _failed(name: str) -> NotDownloaded:
    return NotDownloaded(
        f"The weights of {name} could not be downloaded; check the connection and try again, "
        "or use the bundled Small CNN (cifar-cnn), which needs no network."
    )
