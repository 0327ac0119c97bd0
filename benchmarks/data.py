"""The images that benchmarks attack. Those for tuning and those for measuring never overlap."""

from functools import cache
from itertools import islice
from pathlib import Path

from timm.data import ImageNetInfo

from onepix_core import load_image
from onepix_core.images.datasets import DataSet
from onepix_core.images.gallery import photographs

CIFAR_TUNING, CIFAR_MEASURING = slice(1000, 1300), slice(7000, 10_000)

_data_set = cache(DataSet)


def cifar(model, data, part, count=None):
    test = _data_set(data).split("test", model.resize)
    return _first_right(model, zip(test.images[part], test.classes[part].tolist(), strict=True), count)


def imagenet(model, folder, count):
    return [(model.resize(photo), label) for photo, label in imagenet_photos(model, folder, count)]


def imagenet_photos(model, folder, count):
    """From one folder a WordNet id: every fourth file, from the first. Tuning used the odd-numbered ones."""
    wordnet_ids = ImageNetInfo().label_names()
    files = sorted(Path(folder).glob("n*/*"))[::4]
    return _first_right(model, ((load_image(file), wordnet_ids.index(file.parent.name)) for file in files), count)


def gallery_and_imagenet(model, folder, count):
    """`count` from the gallery and as many from ImageNet, each with the model's own answer as its class."""
    gallery = [model.resize(load_image(sample.path)) for sample in islice(photographs().values(), count)]
    images = gallery + [image for image, _ in imagenet(model, folder, count)]
    return list(zip(images, model.classify(images).classes.tolist(), strict=True))


def _first_right(model, pairs, count):
    return list(islice(((image, label) for image, label in pairs if model.classify([image]).classes == label), count))
