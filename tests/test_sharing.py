import gc
import io
import time
import weakref
from threading import Event
from urllib.parse import parse_qs

import numpy as np
import pytest
from PIL import Image

from onepix_core import attack
from onepix_core.attacks.examples import opening_run
from onepix_core.attacks.links import link_query, read_link
from onepix_core.attacks.settings import Settings
from onepix_core.optimizers.table import OPTIMIZERS, make_optimizer
from onepix_core.reporting.slides import animation, slide
from onepix_core.ui.work import jobs, model_store
from onepix_core.ui.work.searches import watch
from tests.toys import constant, grey, spied, toy, weak_spot

RANGES = {"pixels": (1, 100), "size": (1, 64), "budget": (1, 1000), "seed": (0, 99), "time_limit": (0.1, 60.0)}


def read(query):
    return read_link(parse_qs(query, keep_blank_values=True), RANGES, ("model", "more"))


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_link_gives_back_its_settings(name):
    optimizer = make_optimizer(name, preset="study" if OPTIMIZERS[name].study_preset else "default")
    settings = Settings(optimizer=optimizer, pixels=3, size=2, budget=700, seed=5, time_limit=1.5, fewest=True)
    settings = settings.model_copy(update={"robust": name != "de"})
    link = read(link_query("a & b/", "koala", settings, 0, ["more"]) + "&utm_source=mail")
    assert Settings(optimizer=link.optimizer, fewest=link.fewest, robust=link.robust, **link.numbers) == settings
    assert (link.model, link.image, link.target, link.hide, link.problems) == ("a & b/", "koala", "0", ["more"], [])


@pytest.mark.parametrize(
    "part",
    [
        "pixels=0", "pixels=1.5", "budget=1001", "seed=", "time_limit=nan", "pixles=3", "image=../secret",
        "optimizer=best&set.population=5", "set.population=-1", "set.speed=1", "hide=all", "fewest=maybe",
        "seed=1&seed=2", "robust=very",
    ],
)  # fmt: skip
def test_a_bad_link_says_which_part_and_keeps_the_rest(part):
    link = read(f"size=2&{part}")
    (problem,) = link.problems
    assert part.partition("=")[0].removeprefix("set.") in problem
    assert link.numbers == {"size": 2}


def test_a_link_from_a_later_version_is_refused():
    assert "version 2" in read("v=2&size=2").problems[0]


def test_the_slide_and_the_gif_show_the_edit_in_its_colour():
    run = opening_run()
    x, y, *colour = run.edits[0]
    page = Image.open(io.BytesIO(slide(run)))
    assert page.size == (1920, 1080)
    assert page.getpixel((1048 + 21 * x + 10, 200 + 21 * y + 10)) == tuple(colour)
    assert page.getpixel((200 + 21 * x + 10, 200 + 21 * y + 10)) == tuple(run.original[y, x])
    gif = Image.open(io.BytesIO(animation(run)))
    assert gif.n_frames == len(run.frames) + 1
    gif.seek(gif.n_frames - 1)
    assert np.allclose(gif.convert("RGB").getpixel((24 + 14 * x + 7, 24 + 14 * y + 7)), colour, atol=12)


def test_endless_jobs_do_not_hold_up_a_short_one_and_all_go_on(monkeypatch):
    monkeypatch.setattr(jobs, "TURN_SECONDS", 0.01)
    queue, running, most, steps = jobs.Queue(2), set(), [], []

    def endless(turn):
        while not turn.stop.is_set():
            running.add(turn)
            most.append(len(running))
            time.sleep(0.001)
            steps.append(turn)
            running.remove(turn)
            turn.pause()

    turns = [jobs.Turn(queue) for _ in range(5)]
    futures = [turn.start(lambda turn=turn: endless(turn)) for turn in turns]
    assert jobs.Turn(queue).start(lambda: "done").result(30) == "done"
    steps.clear()
    while len(set(steps)) < len(turns):
        time.sleep(0.01)
    for turn, future in zip(turns, futures, strict=True):
        turn.stop.set()
        future.result(30)
    assert max(most) == 2


def test_identical_searches_are_computed_once_and_freed_with_their_last_visitor():
    model, spy = spied(weak_spot, name="once")
    options = {"budget": 200, "seed": 3}
    first, second = (watch(model, grey(), options, bundled=False) for _ in range(2))
    result = first.future.result(30)
    assert second is first
    assert len(spy.seen) == result.queries + 2
    assert result.edits == attack(model, grey(), **options).edits
    assert watch(model, grey() + 1, options, bundled=False) is not first
    gone = weakref.ref(first)
    del first, second
    for _ in range(100):
        gc.collect()
        if gone() is None:
            break
        time.sleep(0.05)
    assert gone() is None


def test_one_visitors_stop_does_not_stop_anothers_search():
    gate = Event()
    model = toy(lambda images: gate.wait() and constant(images), name="gated")
    search, _ = (watch(model, grey(), {"budget": 50}, bundled=False) for _ in range(2))
    assert not search.leave()
    gate.set()
    assert search.future.result(30).stop_reason == "budget"


def test_a_stopped_search_is_not_served_to_the_next_visitor():
    model, options = toy(constant, name="endless"), {"budget": 10**7}
    stopped = watch(model, grey(), options, bundled=True)
    assert stopped.leave()
    fresh = watch(model, grey(), options, bundled=True)
    assert fresh is not stopped
    fresh.leave()


def test_models_load_once_and_the_oldest_leave_when_memory_is_short(monkeypatch):
    monkeypatch.setattr(model_store, "_loads", type(model_store._loads)())
    monkeypatch.setenv("ONEPIX_MODEL_MEGABYTES", "25")
    names = ["cifar-alexnet", "cifar-alexnet-silu", "cifar-alexnet-noise"]
    models = [model_store.request(name).future.result(60) for name in names]
    assert list(model_store._loads) == names[1:]
    assert model_store.request(names[0]).future.result(60) is models[0]


@pytest.mark.parametrize("name", ["last.ckpt", "hf:a/b", "m.py:build", "timm:local-dir:weights", "timm:/../m.pth"])
def test_not_even_the_hosts_page_loads_a_file(name, monkeypatch):
    monkeypatch.setattr(model_store, "is_host", lambda: True)
    assert model_store.may_load("timm:resnet18.tv_in1k")
    assert not model_store.may_load(name)
