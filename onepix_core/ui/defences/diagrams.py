"""A small diagram of each variant and defence: its layers in a row, with the change marked."""

from html import escape

from onepix_core.defences.table import DEFENCES
from onepix_core.models.variants import VARIANTS
from onepix_core.reporting.lab.summary import lab_title

DIAGRAMS = {
    "cifar-cnn": "image, 7 conv, linear",
    "cifar-cnn-hardened": "image, *+ stray pixels, 7 conv, linear, *same scores?",
    "median": "image, *3×3 median, model",
    "repair": "image, *clamp lone pixels, model",
    "censor": "image, *odd pixel? flag, model",
    "masking": "image, *5 masks, model, *all agree?, *second masks",
    "alexnet": "image, conv, pool, conv, pool, 3 conv, pool, 3 linear",
    "alexnet-pretrained": "image, *conv, pool, *conv, pool, *3 conv, pool, 3 linear",
    "alexnet-1x1": "image, conv, *1×1, pool, conv, *1×1, pool, 3 conv, *1×1, pool, 3 linear",
    "alexnet-split": "image, *n×1, *1×n, pool, conv, pool, 3 conv, pool, 3 linear",
    "alexnet-skip": "image, conv, pool, conv, pool, 2 conv, *conv + shortcut, pool, 3 linear",
    "alexnet-batchnorm": "image, conv, *norm, pool, conv, *norm, pool, 3 conv, *norm, pool, 3 linear",
    "alexnet-silu": "image, conv, *SiLU, pool, conv, *SiLU, pool, 3 conv, *SiLU, pool, 3 linear",
    "alexnet-dropout": "image, conv, pool, conv, pool, 3 conv, pool, *drop 90%, 3 linear",
    "alexnet-noise": "image, *+ squares, conv, pool, conv, pool, 3 conv, pool, 3 linear",
    "resnet18": "image, conv, pool, 8 blocks, linear",
    "resnet18-pretrained": "image, *conv, pool, *8 blocks, linear",
    "resnet18-silu": "image, conv, *SiLU, pool, 8 blocks, *SiLU, linear",
    "resnet101": "image, conv, pool, *33 blocks, linear",
}
"""A star marks what differs from the plain network."""


def diagram(name: str) -> str:
    defence = name.rpartition("+")[2]
    key, words = (defence, DEFENCES[defence].explanation) if defence in DEFENCES else (name, "")
    words = VARIANTS[name].change if name in VARIANTS else words
    layers = DIAGRAMS.get(key, "image, model").split(", ")
    boxes = "".join(
        f"<{'b' if '*' in layer else 'i'}>{layer.strip('*')}</{'b' if '*' in layer else 'i'}>" for layer in layers
    )
    return (
        f'<div class="card"><b>{escape(lab_title(name))}</b>'
        f'<div class="diagram" aria-hidden="true">{boxes}</div><small>{words}</small></div>'
    )
