"""Small text files that users bring."""

from pathlib import Path

from charset_normalizer import from_bytes

from onepix_core.errors import OnepixError

MAX_MEGABYTES = 50


def read_text(path: Path) -> str:
    if not path.is_file():
        raise OnepixError(f"There is no file '{path}'.")
    if path.stat().st_size > MAX_MEGABYTES * 2**20:
        raise OnepixError(f"'{path}' is larger than {MAX_MEGABYTES} MB.")
    text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None or "\0" in str(text):
        raise OnepixError(f"'{path}' is not a text file; in a spreadsheet, save it as CSV UTF-8.")
    return str(text)
