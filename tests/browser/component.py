"""The player or a race in a blank page, drawn from a payload with no app behind it."""

from onepix_core.ui.parts import player
from onepix_core.ui.parts.components import web_sources
from onepix_core.ui.work.scene import Scene

MOUNT = """async ({html, css, js}) => {
    window.matchMedia = () => ({matches: true}); // reduced motion: straight to the end
    const parentElement = document.body.attachShadow({mode: "open"});
    parentElement.innerHTML = `<style>${css}</style>${html}`;
    const component = await import(URL.createObjectURL(new Blob([js], {type: "text/javascript"})));
    window.show = (data) => { component.default({data: [data], parentElement}); };
}"""


def mounted(page, name):
    """A function that sends a payload to the component."""
    page.evaluate(MOUNT, web_sources(name, "playback"))
    return lambda data: page.evaluate("data => show(data)", data)


def payload(result, lanes=2):
    """Enough for the player, and for a race."""
    data = player.finished("test", Scene.of(result), result)
    frames = [frame | {"answer": "an answer"} for frame in data["frames"]]
    lane = {"colour": "red", "frames": frames, "outcome": {"kind": "fooled", "text": "Fooled"}}
    return data | {"lanes": [lane | {"title": f"Lane {number}"} for number in range(lanes)]}
