"""Record the tensor operations of a network as a flat list of steps that can be run again.

Recording a real pass sees through Python control flow, hooks and in-place operations. Unlike torch.fx, it
patches nothing global, so other threads may use their models meanwhile.

A replay is exact as long as the network's Python code would take the recorded path again. That code can learn of a
tensor in two ways. Reading its values is refused when recording. Reading its shape is allowed, so a replay checks that
every step gives the shapes that were recorded, which a mask such as `x[x.mean((1, 2, 3)) > 0]` or a split does not.
"""

import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

# Questions about a tensor whose answers do not depend on its values.
_ABOUT_SHAPE = {"__get__", "__len__", "dim", "is_contiguous", "is_floating_point", "ndimension", "numel", "size"}


class Untapeable(Exception):
    """The network does something that a fixed list of steps cannot repeat."""


@dataclass(frozen=True)
class Slot:
    """Stands for one tensor object, so that an in-place step writes to the slot that it read."""

    index: int


@dataclass(frozen=True)
class PerImage:
    """A whole number that grows with the batch, as in `x.view(x.size(0), -1)`."""

    factor: int


INPUT = Slot(0)


@dataclass(frozen=True, eq=False)
class Step:
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    writes: tuple[Slot, ...]
    shapes: dict[Slot, torch.Size]
    """Of the slots read and written, for a batch of one."""
    frees: tuple[Slot, ...] = ()
    growth: tuple[tuple[int, ...], ...] = ()
    """For each slot written, what every further image of a batch adds to its shape."""

    @property
    def name(self) -> str:
        return self.function.__name__.strip("_")

    @cached_property
    def reads(self) -> list[Slot]:
        return [leaf for leaf in leaves((self.args, self.kwargs)) if isinstance(leaf, Slot)]

    def named(self, *names: str, **defaults: Any) -> dict[str, Any]:
        """The arguments by name, given the function's parameters in order."""
        return defaults | dict(zip([*names, *defaults], self.args, strict=False)) | self.kwargs

    def run(self, value_of: Callable[[Slot], Tensor], count: int) -> Any:
        def fill(leaf: Any) -> Any:
            if isinstance(leaf, Slot):
                return value_of(leaf)
            return leaf.factor * count if isinstance(leaf, PerImage) else leaf

        return self.function(*_map(fill, self.args), **_map(fill, self.kwargs))

    def replay(self, value_of: Callable[[Slot], Tensor], count: int) -> list[Tensor]:
        """What it writes for a batch of `count` images. Raises Untapeable if the shapes are not those recorded."""
        made = [leaf for leaf in leaves(self.run(value_of, count)) if isinstance(leaf, Tensor)]
        made = [value_of(self.writes[0])] if self.name == "setitem" else made
        expected = [
            tuple(side + more * (count - 1) for side, more in zip(self.shapes[slot], growth, strict=True))
            for slot, growth in zip(self.writes, self.growth, strict=True)
        ]
        if [tensor.shape for tensor in made] != expected:
            raise Untapeable(f"the shapes from {self.name} depend on the images")
        return made


@dataclass(frozen=True)
class Tape:
    steps: list[Step]
    output: Slot

    def with_frees(self) -> "Tape":
        """Let go of each tensor after its last use, which keeps memory low and caches warm."""
        last_use = {slot: step for step in self.steps for slot in (*step.reads, *step.writes) if slot != self.output}
        frees: dict[Step, list[Slot]] = {step: [] for step in self.steps}
        for slot, step in last_use.items():
            frees[step].append(slot)
        return Tape([replace(step, frees=tuple(frees[step])) for step in self.steps], self.output)


def record(body: nn.Module, one: Tensor, two: Tensor) -> tuple[Tape, Tensor]:
    """The tape, and the plain scores of both batches. Two batch sizes show which numbers follow the batch."""
    (first, first_scores), (second, second_scores) = _record_pass(body, one), _record_pass(body, two)
    if [(step.function, step.writes) for step in first.steps] != [
        (step.function, step.writes) for step in second.steps
    ]:
        raise Untapeable("the steps depend on the batch")
    steps = [_for_any_batch(step, other) for step, other in zip(first.steps, second.steps, strict=True)]
    return Tape(steps, first.output), torch.cat([first_scores.reshape(1, -1), second_scores.reshape(2, -1)])


def leaves(tree: Any) -> Iterator[Any]:
    if isinstance(tree, dict | list | tuple):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from leaves(branch)
    else:
        yield tree


def _map(function: Callable[..., Any], tree: Any, *others: Any) -> Any:
    if isinstance(tree, list | tuple):
        branches = [_map(function, *group) for group in zip(tree, *others, strict=True)]
        return branches if isinstance(tree, list) else tuple(branches)
    if isinstance(tree, dict):
        return {key: _map(function, branch, *(other[key] for other in others)) for key, branch in tree.items()}
    return function(tree, *others)


def _for_any_batch(for_one: Step, for_two: Step) -> Step:
    growth = (zip(for_one.shapes[slot], for_two.shapes[slot], strict=True) for slot in for_one.writes)
    return replace(
        for_one,
        args=_map(_merge, for_one.args, for_two.args),
        kwargs=_map(_merge, for_one.kwargs, for_two.kwargs),
        growth=tuple(tuple(two - one for one, two in sides) for sides in growth),
    )


def _merge(for_one: Any, for_two: Any) -> Any:
    if for_one is for_two or (not isinstance(for_one, Tensor) and for_one == for_two):
        return for_one
    if isinstance(for_one, int) and for_two == 2 * for_one:
        return PerImage(for_one)
    raise Untapeable("an argument changes from pass to pass")


def _record_pass(body: nn.Module, images: Tensor) -> tuple[Tape, Tensor]:
    recorder, images = _Recorder(), images.clone(memory_format=torch.contiguous_format)
    recorder.new_slot(images)
    with recorder:
        scores = body(images)
    if not isinstance(output := recorder.slot_or_self(scores), Slot):
        raise Untapeable("the scores were made out of sight")
    return Tape(recorder.steps, output), scores


@dataclass
class _Recorder(TorchFunctionMode):
    steps: list[Step] = field(default_factory=list)
    shapes: dict[Slot, torch.Size] = field(default_factory=dict)
    slots: dict[int, tuple[weakref.ref[Tensor], Slot]] = field(default_factory=dict)

    def new_slot(self, tensor: Tensor) -> Slot:
        slot = Slot(len(self.shapes))
        self.shapes[slot] = tensor.shape
        self.slots[id(tensor)] = (weakref.ref(tensor), slot)  # weak, or every activation would stay in memory
        return slot

    def slot_or_self(self, value: Any) -> Any:
        known = self.slots.get(id(value))
        return known[1] if known and known[0]() is value else value

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        step = Step(func, _map(self.slot_or_self, args), _map(self.slot_or_self, kwargs or {}), (), {})
        result = func(*args, **(kwargs or {}))
        written = [args[0]] if step.name == "setitem" else [x for x in leaves(result) if isinstance(x, Tensor)]
        constants = {id(leaf) for leaf in leaves((step.args, step.kwargs)) if isinstance(leaf, Tensor)}
        if not written or any(id(tensor) in constants for tensor in written):
            if step.reads and func.__name__ not in _ABOUT_SHAPE:
                raise Untapeable(f"{step.name} lets values leave the tensors")
            return result
        known = map(self.slot_or_self, written)
        writes = tuple(slot if isinstance(slot, Slot) else self.new_slot(slot) for slot in known)
        shapes = {slot: self.shapes[slot] for slot in (*step.reads, *writes)}
        self.steps.append(replace(step, writes=writes, shapes=shapes))
        return result
