"""Make a tape cheaper without changing what it computes. The network's own tensors are only read."""

from collections import Counter
from dataclasses import replace

import torch
from torch import Tensor

from onepix_core.scoring import products
from onepix_core.scoring.tape import Slot, Step, Tape, leaves


def fold(tape: Tape) -> Tape:
    """Fold BatchNorm into convolutions, lay weights out channels-last, and let ReLU work in place."""
    readers = Counter([tape.output, *(slot for step in tape.steps for slot in step.reads)])
    steps: list[Step] = []
    for step in tape.steps:
        previous = steps[-1] if steps else None
        only_reader = previous and step.reads == list(previous.writes) and readers[step.reads[0]] == 1
        if has_fixed_weights(step, "conv2d"):
            step = _plain_convolution(step)
        elif step.function is torch.nn.functional.linear and step.reads and len(step.shapes[step.reads[0]]) > 2:
            step = replace(step, function=products.linear)
        elif step.name == "view" and not any(isinstance(leaf, torch.dtype) for leaf in leaves(step.args)):
            step = replace(step, function=Tensor.reshape)  # a channels-last tensor cannot always be viewed
        elif previous and only_reader and has_fixed_weights(previous, "conv2d"):
            if step.function is torch.nn.functional.batch_norm and not step.named(*_NORM, training=False)["training"]:
                step = _with_batch_norm(steps.pop(), step)
            elif step.name == "relu":
                step = replace(step, function=torch.relu_, args=previous.writes, kwargs={})
        steps.append(step)
    return Tape(steps, tape.output).with_frees()


_NORM = ("input", "running_mean", "running_var", "weight", "bias")


def has_fixed_weights(step: Step, name: str) -> bool:
    return step.name == name and list(step.args[:1]) == step.reads and len(step.shapes[step.reads[0]]) == 4


def _plain_convolution(step: Step) -> Step:
    """With every argument in place: (input, weight, bias, stride, padding, dilation, groups)."""
    named = step.named("input", "weight", bias=None, stride=1, padding=0, dilation=1, groups=1)
    weight = named["weight"].to(memory_format=torch.channels_last)
    rest = (named[key] for key in ("bias", "stride", "padding", "dilation", "groups"))
    plain = named["groups"] == 1 and named["stride"] in (1, (1, 1)) and named["padding"] in (0, (0, 0))
    one_by_one = plain and weight.shape[2:] == (1, 1) and step.shapes[step.reads[0]][2:].numel() > 1
    function = products.conv2d if one_by_one else step.function
    return replace(step, function=function, args=(named["input"], weight, *rest), kwargs={})


def _with_batch_norm(convolution: Step, norm: Step) -> Step:
    named = norm.named(*_NORM[:3], weight=None, bias=None, training=False, momentum=0.1, eps=1e-5)
    source, weight, bias, *rest = convolution.args
    weight, bias = torch.nn.utils.fuse_conv_bn_weights(
        weight, bias, named["running_mean"], named["running_var"], named["eps"], named["weight"], named["bias"]
    )
    shapes: dict[Slot, torch.Size] = convolution.shapes | norm.shapes
    return replace(convolution, args=(source, weight.data, bias.data, *rest), writes=norm.writes, shapes=shapes)
