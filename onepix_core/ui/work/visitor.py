"""Who is at the browser, and what becomes of their things when they go."""

import asyncio
from contextlib import suppress
from typing import Protocol
from urllib.parse import urlsplit

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from onepix_core.ui.hosting import HOST, KEEP_SECONDS, LOOPBACK

PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip")
LOOKS = 60
_watched: set[str] = set()


class Cancellable(Protocol):
    def cancel(self) -> None: ...


def is_host() -> bool:
    """Whether this is the person who started the app, at their own computer."""
    return HOST.private and on_loopback() and not any(header in st.context.headers for header in PROXY_HEADERS)


def camera_allowed() -> bool:
    return on_loopback() or urlsplit(st.context.url or "").scheme == "https"


def on_loopback() -> bool:
    return urlsplit(st.context.url or "").hostname in LOOPBACK


@st.cache_resource(scope="session", on_release=lambda work: work.cancel(), show_spinner=False)
def until_the_tab_closes(identity: object, _work: Cancellable) -> Cancellable:
    """Released on a dropped connection too, so results themselves live in the session's state."""
    return _work


def _forget_later(session: str) -> None:
    """Streamlit itself drops a lost session only when another one comes or goes, and tells of no return."""

    def look(absences: int) -> None:
        if absences < LOOKS:
            absences = 0 if runtime.get_instance().is_active_session(session) else absences + 1
            loop.call_later(KEEP_SECONDS() / LOOKS, look, absences)
        elif runtime.get_instance().is_active_session(session):
            look(0)
        else:
            _watched.remove(session)
            runtime.get_instance().close_session(session)

    with suppress(RuntimeError):  # outside the server's loop, the session is being closed already
        loop = asyncio.get_running_loop()
        if session not in _watched:
            _watched.add(session)
            loop.call_soon(look, 0)


@st.cache_resource(scope="session", on_release=_forget_later, show_spinner=False)
def forget_after_leaving() -> str:
    context = get_script_run_ctx()
    return context.session_id if context else ""
