"""Write the bundled CIFAR-10 sample: the first test images, in order, with none picked or left out.

Usage: python scripts/make_cifar_sample.py [cifar10 | FOLDER]
"""

import sys

from onepix_core.files import write_whole
from onepix_core.images.datasets import CIFAR10, DataSet
from onepix_core.images.encoding import png_bytes
from onepix_core.images.resizing import Resize
from onepix_core.paths import ASSETS

COUNT = 240


def main(data: str = CIFAR10) -> None:
    test = DataSet(data).split("test", Resize((32, 32)))
    for index in range(COUNT):
        folder = ASSETS / "cifar10" / test.labels[test.classes[index]]
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(folder / f"{index:05}.png", png_bytes(test.images[index]))


if __name__ == "__main__":
    main(*sys.argv[1:])
