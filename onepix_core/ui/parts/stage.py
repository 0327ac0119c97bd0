"""The player with a visitor's search in it: under way, finished, or not yet begun."""

import streamlit as st

from onepix_core.attacks.stronger import stronger
from onepix_core.ui.parts import player
from onepix_core.ui.parts.controls import is_hidden_by_link
from onepix_core.ui.parts.runs import Run, Runs


def show_stage(runs: Runs, shown: Run | None, preview: player.Scene | None, prefix: str = "") -> None:
    """`prefix` is that of the page's settings."""
    st.fragment(_show, run_every=player.poll_seconds() if runs.active else None)(
        runs, shown, preview, prefix, bool(runs.active)
    )


def _show(runs: Runs, shown: Run | None, preview: player.Scene | None, prefix: str, was_searching: bool) -> None:
    run = runs.active
    if (run and run.search.future.done()) or (was_searching and not run) or st.session_state.get("run_wanted"):
        st.rerun()
    if run:
        payload = player.searching(run.key, run.scene, run.search.frames, waiting=not run.search.turn.seated.is_set())
    elif shown:
        payload = player.finished(
            shown.key, shown.scene, shown.result, shown.note, offer=not is_hidden_by_link("edits")
        )
    elif preview:
        payload = player.preview(preview)
    else:
        return
    payload["asked"] = bool(run or shown)
    player.show_player(payload, on_stop=runs.stop, on_stronger=lambda: _want_stronger(shown, prefix))


def _want_stronger(shown: Run | None, prefix: str) -> None:
    if shown and (offer := stronger(shown.result)):
        st.session_state.update({f"{prefix}pixels": offer.pixels, f"{prefix}size": offer.size}, run_wanted=True)
