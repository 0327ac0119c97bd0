"""A visitor without a browser: it speaks Streamlit's protocol over the real WebSocket, as the page does."""

import asyncio
import json
import time
from contextlib import asynccontextmanager

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect


class Visitor:
    def __init__(self, socket, url, query):
        self.socket, self.url, self.query = socket, url, query
        self.widgets, self.player, self.idle, self.timer = {}, {}, False, None
        self.page, self.changed = "", asyncio.Event()

    async def rerun(self, fragment="", **values):
        message = BackMsg()
        state = message.rerun_script
        state.page_name, state.query_string, state.context_info.url = "Attack", self.query, f"{self.url}/Attack"
        state.page_script_hash = self.page
        state.fragment_id, state.is_auto_rerun = fragment, bool(fragment)
        for label, value in values.items():
            kind = "trigger_value" if value is True else "double_value"
            state.widget_states.widgets.add(id=self.widgets[label], **{kind: value})
        await self.socket.send(message.SerializeToString())

    async def until(self, condition):
        while not condition():
            await self.changed.wait()
            self.changed.clear()

    async def first_success(self, budget):
        """Seconds from the click until the page shows that the model is fooled. The search goes on."""
        started, old = time.perf_counter(), self.player["key"]
        await self.rerun(**{"Run attack": True, "Tries": budget})
        await self.until(lambda: self.player["key"] != old and self.player["frames"][-1].get("needed"))
        return time.perf_counter() - started

    async def attack(self, budget, seed):
        """Seconds from the click to the first frame, to the verdict, and to the whole page with its saliency."""
        started, old = time.perf_counter(), self.player["key"]
        await self.rerun(**{"Run attack": True, "Tries": budget, "Seed": seed})
        times = []
        for reached in (
            lambda: self.player["key"] != old and len(self.player["frames"]) > 1,
            lambda: "verdict" in self.player,
            lambda: self.idle,
        ):
            await self.until(reached)
            times.append(time.perf_counter() - started)
        return times

    async def listen(self):
        async for data in self.socket:
            message = ForwardMsg.FromString(data)
            kind = message.WhichOneof("type")
            if kind == "navigation":
                self.page = message.navigation.page_script_hash
            elif kind == "auto_rerun":
                self.set_timer(message.auto_rerun)
            elif kind == "script_finished":
                self.idle |= message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
            elif kind == "delta":
                self.note(message.delta.new_element)
            self.changed.set()

    def note(self, element):
        kind = element.WhichOneof("type")
        if kind in ("button", "number_input"):
            self.widgets[getattr(element, kind).label] = getattr(element, kind).id
        elif kind == "bidi_component" and element.bidi_component.component_name == "onepix_player":
            (self.player,) = json.loads(element.bidi_component.json)
            self.idle = False
            if "verdict" in self.player:
                self.set_timer(None)

    def set_timer(self, request):
        async def tick():
            while True:
                await asyncio.sleep(request.interval)
                await self.rerun(request.fragment_id)

        if self.timer:
            self.timer.cancel()
        self.timer = request and asyncio.create_task(tick())


@asynccontextmanager
async def visit(url, query):
    """On the Attack page, by a link that runs one try, so that its model and image are chosen."""
    address = f"{url.replace('http', 'ws')}/_stcore/stream"
    async with connect(address, origin=url, max_size=None, proxy=None, ping_interval=None) as socket:
        visitor = Visitor(socket, url, f"{query}&budget=1")
        listening = asyncio.create_task(visitor.listen())
        await visitor.rerun()
        await visitor.until(lambda: visitor.idle and "verdict" in visitor.player)
        yield visitor
        visitor.set_timer(None)
        listening.cancel()
