"""What the pages do with a robust attack, short of a browser."""

import gc
import io
import weakref
from threading import Event

import numpy as np
from PIL import ExifTags, Image

from onepix_core import attack, load_image
from onepix_core.explain.carry_over import two_kinds
from onepix_core.ui.work import photo_memory, runs, searches
from onepix_core.ui.work.jobs import Turn
from onepix_core.ui.work.picture import Picture
from onepix_core.ui.work.scene import Scene
from onepix_core.ui.work.settings import ChosenSettings
from onepix_core.ui.work.state import State
from tests.toys import constant, grey, scores, toy


def red_spot(images):
    """Dog wins once the picture holds about two strong red pixels' worth."""
    return scores(1.5, np.clip(images[..., 0] - 120.0, 0, None).sum(axis=(1, 2)) / 135)


def test_the_download_is_the_judged_photo_at_full_size_and_the_run_keeps_none_of_it(monkeypatch):
    monkeypatch.setattr(runs, "end_after_leaving", lambda *_: None)
    model, file, exif = toy(red_spot, name="red spot"), io.BytesIO(), Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    Image.fromarray(grey(90, 120)).save(file, "JPEG", exif=exif)
    setup = ChosenSettings(robust=True, pixels=3, size=2, budget=300).setup(
        model.name, Picture.read("", file.getvalue())
    )
    solo = attack(model, grey(90, 120), **setup.options)
    unpacked = []

    def unpack(data):
        unpacked.append(weakref.ref(photo := load_image(data)))
        return photo

    monkeypatch.setattr(searches, "load_image", unpack)
    runs.Runs().start(run := runs.Run(setup, Scene.of(solo)), model)
    assert run.result.success
    gc.collect()
    assert [run.result.photo, unpacked[0]()] == [None, None]
    saved = Image.open(io.BytesIO(run.attacked_jpeg()))
    assert (saved.format, saved.size, dict(saved.getexif())) == ("JPEG", (120, 90), {})
    assert np.array_equal(model.resize(np.array(saved)), solo.image)


def test_large_photos_wait_for_room_without_holding_up_other_work():
    release, most = Event(), photo_memory.MOST_PIXELS
    with photo_memory.room_for(most):
        waiting = [Turn().start(release.is_set, photo_pixels=1) for _ in range(3)]
        assert Turn().start(lambda: "done").result(30) == "done"
        release.set()
    assert all(future.result(30) for future in waiting)


def test_both_kinds_of_attack_meet_the_same_handlings():
    model, photo = toy(red_spot), grey(90, 120)
    robust = attack(model, photo, robust=True, pixels=3, budget=300)
    both = two_kinds(model, photo, robust)
    assert (both.plain.success, both.plain.settings.robust) == (True, False)
    assert [copy.handling for copy in both.plain_copies] == [copy.handling for copy in robust.upload.copies]
    painted = photo.copy()
    for x, y, *colour in both.plain.edits:
        painted[round(7.5 * y) : round(7.5 * (y + 1)), round(15 + 7.5 * x) : round(15 + 7.5 * (x + 1))] = colour
    views = [model.resize(copy.handling(Image.fromarray(painted))) for copy in both.plain_copies]
    assert [copy.fooled for copy in both.plain_copies] == list(red_spot(np.stack(views)).argmax(axis=1) == 1)


def test_the_switch_outlasts_a_change_of_model_and_then_puts_the_controls_back():
    state = State()
    state.settings.set_robust(True)
    state.use_model("resnet18")
    state.settings.fill_unset(toy(red_spot, 224))
    assert (state.setup.settings.robust, state.setup.settings.pixels, state.settings.size) == (True, "auto", 4)
    state.use_model("cifar-cnn")
    state.settings.set_robust(False)
    assert state.setup.settings.threat == (1, 1, False, False)


def test_a_visitor_who_stops_a_shared_robust_search_gets_theirs_judged(monkeypatch):
    monkeypatch.setattr(runs, "end_after_leaving", lambda *_: None)
    model, picture = toy(constant, name="endless and robust"), Picture.of("", grey(30, 40))
    setup = ChosenSettings(robust=True, size=2, budget=10**7).setup(model.name, picture)
    scene = Scene.of(attack(model, grey(30, 40), budget=1))
    leaver, stayer = (runs.Run(setup, scene) for _ in range(2))
    for run in (leaver, stayer):
        runs.Runs().start(run, model)
    leaver.cancel()
    judged, went_on = leaver.result, stayer.running
    stayer.cancel()
    assert (judged.stop_reason, judged.survival, went_on) == ("stopped", 0, True)
