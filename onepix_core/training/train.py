"""Train the small network and write a model folder."""

import hashlib
import math
import shlex
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn

from onepix_core.errors import OnepixError
from onepix_core.images.datasets import LabelledImages, load_split
from onepix_core.images.fitting import Fit
from onepix_core.models.card import CARD_FILE, WEIGHTS_FILE, Card
from onepix_core.models.cifar_cnn import cifar_cnn
from onepix_core.models.classifier import Classifier
from onepix_core.training.augment import augment
from onepix_core.training.checkpoint import Checkpoint

INPUT_SIZE = 32
MEAN = (0.5, 0.5, 0.5)
STD = (0.25, 0.25, 0.25)
BATCH_SIZE = 128
PEAK_RATE = 0.15
WARM_UP_SHARE = 0.15

Progress = Callable[[int, int], None]


def train(data: str, out: Path, *, epochs: int, seed: int, on_progress: Progress | None = None) -> Card:
    """The test split is scored once, at the end, and steers nothing."""
    if (out / CARD_FILE).exists() or (out / WEIGHTS_FILE).exists():
        raise OnepixError(f"'{out}' already holds a model; choose another --out.")
    training, test = (load_split(data, split, Fit((INPUT_SIZE, INPUT_SIZE))) for split in ("train", "test"))
    if training.labels != test.labels or len(training.labels) < 2:
        raise OnepixError("The train and test folders must hold the same classes, at least two.")
    out.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256(training.images.tobytes() + training.classes.tobytes()).hexdigest()
    checkpoint = Checkpoint(out / "checkpoint.safetensors", recipe=f"{digest} {epochs} {seed}")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        body = cifar_cnn(len(training.labels))
    _fit(body, training, epochs, seed, checkpoint, on_progress)

    model = Classifier.from_module(body, input_size=INPUT_SIZE, labels=test.labels, mean=MEAN, std=STD)
    name = Path(data).resolve().name  # a card is shared, so it holds no path of this machine
    card = Card(
        architecture="cifar-cnn",
        input_size=INPUT_SIZE,
        mean=MEAN,
        std=STD,
        labels=training.labels,
        data=name,
        command=f"onepix train {shlex.quote(name)} --epochs {epochs} --seed {seed} --out {shlex.quote(out.name)}",
        train_images=len(training.images),
        test_images=len(test.images),
        accuracy=float(np.mean(model.predict(test.images).argmax(axis=1) == test.classes)),
    )
    save_file({key: tensor.contiguous() for key, tensor in body.state_dict().items()}, out / WEIGHTS_FILE)
    card.write(out)
    checkpoint.path.unlink()
    return card


def _fit(
    body: nn.Module,
    data: LabelledImages,
    epochs: int,
    seed: int,
    checkpoint: Checkpoint,
    on_progress: Progress | None,
) -> None:
    """SGD with Nesterov momentum; the rate rises and then falls to zero in straight lines."""
    body.to(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(body.parameters(), momentum=0.9, weight_decay=5e-4, nesterov=True)
    batches = math.ceil(len(data.images) / BATCH_SIZE)
    steps = epochs * batches
    mean, std = torch.tensor(MEAN)[:, None, None], torch.tensor(STD)[:, None, None]
    has_bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    for epoch in range(checkpoint.restore(body, optimizer), epochs):
        rng = np.random.default_rng([seed, epoch])  # so that a resumed training draws the same batches
        for step, batch in enumerate(np.array_split(rng.permutation(len(data.images)), batches), epoch * batches):
            rate = np.interp((step + 0.5) / steps, [0, WARM_UP_SHARE, 1], [0, PEAK_RATE, 0])
            optimizer.param_groups[0]["lr"] = float(rate)
            images = torch.from_numpy(augment(data.images[batch], rng)).permute(0, 3, 1, 2)
            with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16):
                logits = body((images / 255 - mean) / std)
            optimizer.zero_grad()
            nn.functional.cross_entropy(logits.float(), torch.from_numpy(data.classes[batch])).backward()
            optimizer.step()
            if on_progress:
                on_progress(step + 1, steps)
        checkpoint.save(body, optimizer, epoch + 1)
