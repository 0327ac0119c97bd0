"""Who is at the browser, and what becomes of their things when they go."""

import asyncio
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Protocol
from urllib.parse import urlsplit

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from onepix_core.ui.hosting import GRACE_SECONDS, HOST, KEEP_SECONDS, LOOPBACK

PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip")
_watched: set[str] = set()
_work: set[tuple[str, "Work"]] = set()
"""All that is under way, each with its visitor's session."""


class Work(Protocol):
    def abandon(self) -> None:
        """Stop, because the visitor has gone."""


def is_host() -> bool:
    """Whether this is the person who started the app, at their own computer."""
    return HOST.private and on_loopback() and not any(header in st.context.headers for header in PROXY_HEADERS)


def camera_allowed() -> bool:
    return on_loopback() or urlsplit(st.context.url or "").scheme == "https"


def on_loopback() -> bool:
    return urlsplit(st.context.url or "").hostname in LOOPBACK


def end_after_leaving(work: Work, future: Future[Any]) -> None:
    """A closed tab cannot be told from a dropped connection, so after either, work goes on for GRACE_SECONDS."""
    entry = (forget_after_leaving(), work)
    _work.add(entry)
    future.add_done_callback(lambda _: _work.discard(entry))


def _watch_for_return(session: str) -> None:
    """Streamlit itself drops a lost session only when another one comes or goes, and tells of no return."""

    def look(away: int) -> None:
        away = 0 if runtime.get_instance().is_active_session(session) else away
        if away == min(GRACE_SECONDS(), KEEP_SECONDS()):
            for owner, work in _work.copy():
                if owner == session:
                    loop.run_in_executor(None, work.abandon)
        if away < KEEP_SECONDS():
            loop.call_later(1, look, away + 1)
        else:
            _watched.remove(session)
            runtime.get_instance().close_session(session)

    with suppress(RuntimeError):  # outside the server's loop, the session is being closed already
        loop = asyncio.get_running_loop()
        if session not in _watched:
            _watched.add(session)
            loop.call_soon(look, 0)


@st.cache_resource(scope="session", on_release=_watch_for_return, show_spinner=False)
def forget_after_leaving() -> str:
    context = get_script_run_ctx()
    return context.session_id if context else ""
