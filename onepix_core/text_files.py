"""Small text files that users bring."""

from pathlib import Path

from charset_normalizer import from_bytes

from onepix_core.errors import OnepixError

MAX_MEGABYTES = 50


def read_text(path: Path, *, western: bool = False) -> str:
    """UTF-8 or UTF-16, and with `western` Windows-1252 too.

    Any other code page passes for Windows-1252, with wrong letters. So that is only for text that is then matched
    against known names, where a wrong letter cannot go unnoticed.
    """
    encodings = ["utf_8", "utf_16", *["cp1252"] * western]
    text = from_bytes(read_bytes(path, MAX_MEGABYTES), cp_isolation=encodings, threshold=1).best()
    if text is None or "\0" in str(text):
        raise OnepixError(f"'{path}' is not UTF-8 text; save it as UTF-8, or in a spreadsheet save it as CSV UTF-8.")
    return str(text)


def read_bytes(path: Path, megabytes: int) -> bytes:
    if not path.is_file():
        raise OnepixError(f"There is no file '{path}'.")
    check_size(path.stat().st_size, megabytes, f"'{path}'")
    return path.read_bytes()


def check_size(size: int, megabytes: int, name: str) -> None:
    if size > megabytes * 2**20:
        raise OnepixError(f"{name} is larger than {megabytes:,} MB.")
