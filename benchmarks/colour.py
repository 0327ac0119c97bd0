"""How many cars a second the bundled recogniser reads. Usage: python -m benchmarks.colour FOLDER"""

import subprocess
import sys
import time
from pathlib import Path

from onepix_core import load_image
from onepix_core.colour.recogniser import Recogniser
from onepix_core.images.collection import find_images


def main(folder):
    files, model = [str(each.path) for each in find_images(Path(folder)).subjects], Recogniser.load()
    started = time.perf_counter()
    model.read([load_image(file) for file in files])
    print(f"Python, reading the files included: {len(files) / (time.perf_counter() - started):,.0f} a second")
    started = time.perf_counter()
    command = [sys.executable, "-m", "onepix_core.cli", "colour", "predict", "--json", *files]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    print(f"The command, start-up included: {len(files) / (time.perf_counter() - started):,.0f} a second")


if __name__ == "__main__":
    main(*sys.argv[1:])
