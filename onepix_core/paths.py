"""Where the app's own files are, in a checkout and in an installed wheel."""

from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parent
APP_ROOT = _PACKAGE / "app" if (_PACKAGE / "app").is_dir() else _PACKAGE.parent
ASSETS = APP_ROOT / "assets"


def cache_folder() -> Path:
    return user_cache_path("onepix", ensure_exists=True)
