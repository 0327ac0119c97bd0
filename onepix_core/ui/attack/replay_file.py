"""A run as one HTML file, which plays with the app's own player and needs no network."""

from onepix_core.reporting.names import model_title
from onepix_core.reporting.templates import render
from onepix_core.reporting.verdict import attacker_note
from onepix_core.ui.parts import player
from onepix_core.ui.parts.components import web_sources
from onepix_core.ui.work.runs import Run


def replay_html(run: Run) -> str:
    result, sources = run.result, web_sources("player", "playback")
    data = player.finished("replay", run.scene, result, run.note, photos=run.search.photos)
    settings = result.settings
    return render(
        "replay.html",
        title=f"{settings.optimizer.title} against {model_title(result.model)}",
        about=f"Up to {settings.budget:,} tries, seed {settings.seed}. {attacker_note(settings.robust)}",
        data=data,
        markup=f"<style>{sources['css']}</style>{sources['html']}",
        script=sources["js"].replace("export default", "const show ="),
    )
