"""One visitor's attacks on one page: the one under way, and the last one that finished."""

import time
from collections.abc import Callable, Hashable
from concurrent.futures import wait
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, TypeVar
from uuid import uuid4

from onepix_core.attacks.result import Result
from onepix_core.errors import OnepixError
from onepix_core.images.encoding import jpeg_bytes
from onepix_core.images.reading import load_image
from onepix_core.images.resizing import Resize
from onepix_core.reporting.about import CUT_SHORT, about
from onepix_core.search.history import still_frame
from onepix_core.search.threat import visible_edits
from onepix_core.ui.work import model_store
from onepix_core.ui.work.jobs import STOPPING_SECONDS
from onepix_core.ui.work.photo_memory import room_for
from onepix_core.ui.work.picture import Picture
from onepix_core.ui.work.scene import Scene
from onepix_core.ui.work.searches import Search, judge, watch
from onepix_core.ui.work.settings import Setup
from onepix_core.ui.work.visitor import end_after_leaving

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

T = TypeVar("T")
PICKED_NOTE = "This example was picked because it succeeds; many attacks fail."
QUICK_RUN_SECONDS = 0.08
FIRST_FRAME_SECONDS = 0.4


@dataclass(eq=False)
class Run:
    setup: Setup
    scene: Scene
    picked: bool = False
    """Whether it is a suggested example."""
    opened: bool = False
    """Whether it is from a file."""
    cut_short: bool = False
    """Whether it was stopped because its visitor had gone."""
    model: "Classifier | None" = None
    """Once it has ended, only a model that the store cannot load again, such as Car colour's."""
    fit: Resize | None = None
    """The model's, if the run was made here."""
    search: Search = field(default_factory=Search)
    key: str = field(default_factory=lambda: uuid4().hex)
    began: float = field(default_factory=time.monotonic)
    _views: dict[Hashable, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, result: Result, picture: Picture | None = None, *, opened: bool = False) -> Self:
        label = result.labels[result.goal.true_class] if result.labelled else None
        picture = picture or Picture.of("a saved run’s picture", result.original, label)
        scene = replace(Scene.of(result), photo_uri=picture.photo_uri, credit=picture.credit)
        setup = Setup(result.model, picture, result.settings.model_copy(update={"grey": False}), result.goal.target)
        return cls(setup, scene, opened=opened, search=Search.ended(result))

    @property
    def running(self) -> bool:
        return not self.search.future.done()

    @property
    def result(self) -> Result:
        return self.search.future.result()

    @property
    def about(self) -> str:
        setup = self.setup
        target = None if setup.target is None else self.scene.labels[setup.target]
        return about(setup.model, setup.picture.title, setup.settings, target)

    @property
    def note(self) -> str:
        if self.opened:
            return "A saved run."
        return CUT_SHORT if self.cut_short else PICKED_NOTE if self.picked and self.result.success else ""

    @property
    def has_photo(self) -> bool:
        """A run file holds only the model's view of it."""
        return not self.opened or self.setup.picture.sample is not None

    def attacked_jpeg(self) -> bytes:
        """The file that a robust attack was judged on, painted again."""
        assert self.fit
        result, picture = self.result, self.setup.picture
        with room_for(picture.area):
            return jpeg_bytes(result.threat.on_photo(load_image(picture.data), self.fit, result.edits))

    def view(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Something that a page works out from the result, once."""
        if key not in self._views:
            self._views[key] = compute()
        view: T = self._views[key]
        return view

    def made_with(self, model: "Classifier") -> bool:
        from onepix_core.attacks.attack import made_with

        return self.view(("made with", model.name), lambda: made_with(self.result, model))

    def cancel(self) -> None:
        """A search that others are watching goes on for them, and this run keeps it as it stands."""
        if self.running and self.model and not self.search.turn.stop.is_set() and not self.search.leave():
            so_far, robust = self._result_so_far(self.model), self.setup.settings.robust
            self.search = judge(self.model, self.setup.picture, so_far) if robust else Search.ended(so_far)

    def abandon(self) -> None:
        self.cut_short = self.running
        self.cancel()

    def _result_so_far(self, model: "Classifier") -> Result:
        scene, settings = self.scene, self.setup.settings.model_copy(update={"grey": model.spec.channels == 1})
        frames = self.search.frames or (still_frame(scene.goal, scene.clean),)
        successes = [frame for frame in frames[1:] if frame.best > 0]
        edits = visible_edits((successes or frames)[-1].edits)
        after = model.answer(settings.threat.image(scene.original, edits))
        return Result(
            model=model.name,
            labels=model.labels,
            gives=model.gives,
            settings=settings,
            goal=scene.goal,
            labelled=self.setup.picture.label in model.labels,
            original=scene.original,
            edits=edits,
            before=scene.clean.logits,
            after=after.logits,
            alarms=(float(scene.clean.alarm), float(after.alarm)),
            queries=frames[-1].queries,
            found_at=successes[0].queries if successes and scene.goal.margins(after) > 0 else None,
            seconds=frames[-1].seconds,
            stop_reason="stopped",
            frames=frames,
        )


@dataclass
class Runs:
    wanted: bool = False
    """Whether the visitor has asked for a run that has not begun."""
    active: Run | None = None
    last: Run | None = None
    problems: list[str] = field(default_factory=list)
    """Why a run failed, until its page has said so."""

    def want(self) -> None:
        self.wanted = True

    def start(self, run: Run, model: "Classifier") -> None:
        self.collect()
        self.cancel()
        setup, label = run.setup, run.setup.picture.label
        options = dict(setup.options, target=setup.target, label=label if label in model.labels else None)
        run.model, run.fit = model, model.resize
        image = setup.picture if setup.settings.robust else run.scene.original
        run.search = watch(model, image, options, bundled=setup.picture.sample is not None)
        self.active, self.wanted = run, False
        end_after_leaving(run, run.search.future)
        # A quick run is then shown whole, and a slow one opens with something to see.
        if not wait([run.search.future], QUICK_RUN_SECONDS).done:
            run.search.has_news.wait(FIRST_FRAME_SECONDS)

    def open(self, run: Run) -> None:
        self.cancel()
        self.active, self.last = None, run

    def cancel(self) -> None:
        if self.active:
            self.active.cancel()

    def stop(self) -> None:
        """Cancel, and give the search a moment to hand in its closest attempt."""
        if run := self.active:
            run.cancel()
            wait([run.search.future], STOPPING_SECONDS)

    def collect(self) -> None:
        """Move a finished run to `last`. One that failed leaves `last` alone."""
        if (run := self.active) is None or run.running:
            return
        self.active = None
        try:
            if model_store.may_load(run.result.model):
                run.model = None  # so that the store can free it
            self.last = run
        except OnepixError as error:
            self.problems.append(str(error))

    def shown_beside(self, setup: Setup) -> Run | None:
        """The last run, unless another is under way or the controls have another model or picture."""
        self.collect()
        if self.active or not (run := self.last):
            return None
        if run.opened and not model_store.may_load(run.setup.model):  # the controls cannot show its model
            setup = replace(setup, model=run.setup.model)
        return run if run.setup.has_subject_of(setup) else None
