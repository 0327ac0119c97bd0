"""The player with a visitor's search in it: under way, finished, or not yet begun."""

import streamlit as st

from onepix_core.attacks.stronger import stronger
from onepix_core.reporting.about import STALE
from onepix_core.ui.parts import player
from onepix_core.ui.parts.controls import is_hidden_by_link
from onepix_core.ui.work.runs import Run, Runs
from onepix_core.ui.work.scene import Scene
from onepix_core.ui.work.settings import ChosenSettings, Setup


def show_stage(runs: Runs, setup: Setup, chosen: ChosenSettings, preview: Scene | None) -> Run | None:
    """Returns the finished run that it shows, if any. `setup` is what the controls give now."""
    shown, active = runs.shown_beside(setup), runs.active

    def want_stronger() -> None:
        if shown and (offer := stronger(shown.result)):
            chosen.take(shown.setup.settings.model_copy(update=offer._asdict()), shown.setup.target)
            runs.want()

    @st.fragment(run_every=player.poll_seconds() if active else None)
    def show() -> None:
        if runs.wanted or (active and not active.running):
            st.rerun()
        if active:
            waiting = not active.search.turn.seated.is_set()
            payload = player.searching(active.key, active.scene, active.search.frames, waiting=waiting)
            payload |= player.search_kind(active.setup.settings)
        elif shown:
            offer = shown.setup.has_subject_of(setup) and not is_hidden_by_link("edits")
            photos = shown.search.photos
            payload = player.finished(shown.key, shown.scene, shown.result, shown.note, offer=offer, photos=photos)
        elif preview:
            payload = player.preview(preview)
        else:
            return
        if run := active or shown:
            payload |= {"asked": True, "about": run.about, "stale": "" if run.setup == setup else STALE}
        player.show_player(payload, on_stop=runs.stop, on_stronger=want_stronger)

    show()
    return shown
