"""How far onepix's probabilities are from those of a user's own code, for each form of model.

Usage: python -m benchmarks.own_models [FORM...]

The photos are the bundled gallery, each as it is and enlarged to about 3 megapixels. The network is the pretrained
ResNet-18. Each form gives onepix's model, and a function from a file to probabilities that uses nothing of onepix's.
"""

import copy
import sys
import tempfile
import warnings
from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import torchvision
from PIL import Image
from torch import nn
from torchvision import transforms
from torchvision.transforms import v2

from onepix_core import Classifier, load_model
from onepix_core.images.gallery import photographs

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
FITTING = {"input_size": 224, "crop": 0.875, "interpolation": "bilinear"}
STATED = FITTING | {"mean": MEAN, "std": STD}
FIT = transforms.Compose([transforms.Resize(256), transforms.CenterCrop(224)])
TO_INPUT = transforms.Compose([transforms.ToTensor(), transforms.Normalize(MEAN, STD)])
USUAL = transforms.Compose([FIT, TO_INPUT])
HUB = ("microsoft/resnet-50", "google/vit-base-patch16-224")


class Around(nn.Module):
    """A network between two functions."""

    def __init__(self, net, before=None, after=None):
        super().__init__()
        self.net, self.before, self.after = net, before or nn.Identity(), after or nn.Identity()

    def forward(self, images):
        return self.after(self.net(self.before(images)))


def opened(file):
    return Image.open(file).convert("RGB")


def own_code(net, transform=USUAL, read=opened):
    return lambda file: net(transform(read(file))[None]).softmax(1)[0].detach().numpy()


def labels(net):
    return [f"class {index}" for index in range(net.fc.out_features)]


def checkpoint(net, folder):
    state = {f"model.{key}": tensor for key, tensor in net.state_dict().items()}
    torch.save({"epoch": 3, "state_dict": state, "hyper_parameters": Namespace(lr=0.1)}, file := folder / "last.ckpt")
    return load_model("torchvision:resnet18", weights=file, labels=labels(net), **STATED), own_code(net)


def compose(net, _, transform=USUAL, read=opened):
    return Classifier.from_module(net, labels=labels(net), preprocess=transform), own_code(net, transform, read)


def dictionary(net, _):
    module = Around(net, after=lambda logits: {"features": logits[:, :1], "class": logits})
    return Classifier.from_module(module, labels=labels(net), **STATED), own_code(net)


def torchscript(net, _):
    with warnings.catch_warnings(action="ignore"):  # PyTorch calls it deprecated, but people have such modules
        script = torch.jit.trace(net, torch.zeros(1, 3, 224, 224))
    return Classifier.from_module(script, labels=labels(net), **STATED), own_code(script)


def bgr_0_to_255(net, _):
    net, mean = copy.deepcopy(net), 255 * np.float32(MEAN[::-1])
    net.conv1.weight.data = (net.conv1.weight.data / (255 * torch.tensor(STD)[:, None, None])).flip(1)

    def as_in_caffe(picture):
        return torch.from_numpy(np.float32(FIT(picture))[..., ::-1] - mean).permute(2, 0, 1)

    model = Classifier.from_module(net, labels=labels(net), **FITTING, bgr=True, input_range=255, mean=mean)
    return model, own_code(net, as_in_caffe)


def for_grey(net):
    net = copy.deepcopy(net)
    net.conv1.in_channels, net.conv1.weight.data = 1, net.conv1.weight.data.sum(1, keepdim=True)
    return net


GREY = transforms.Compose([transforms.Grayscale(), FIT, transforms.ToTensor(), transforms.Normalize([0.45], [0.225])])
GREY_STATED = FITTING | {"mean": [0.45], "std": [0.225]}


def grey(net, _):
    return Classifier.from_module(for_grey(net), labels=labels(net), **GREY_STATED), own_code(for_grey(net), GREY)


def onnx(module, example, transform, folder, **stated):
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(module.eval(), example, file := folder / "model.onnx", input_names=["x"], dynamo=False)
    session = onnxruntime.InferenceSession(file)
    theirs = own_code(lambda batch: torch.from_numpy(session.run(None, {"x": batch.numpy()})[0]), transform)
    return load_model(file, **stated), theirs


def onnx_floats(net, folder):
    return onnx(net, torch.zeros(1, 3, 224, 224), USUAL, folder, labels=labels(net), **STATED)


def onnx_grey(net, folder):
    return onnx(for_grey(net), torch.zeros(1, 1, 224, 224), GREY, folder, labels=labels(net), **GREY_STATED)


def onnx_bytes(net, folder):
    module = Around(net, lambda pixels: ((pixels / 255 - torch.tensor(MEAN)) / torch.tensor(STD)).permute(0, 3, 1, 2))
    example, as_bytes = torch.zeros(1, 224, 224, 3, dtype=torch.uint8), lambda image: torch.tensor(np.array(FIT(image)))
    return onnx(module, example, as_bytes, folder, labels=labels(net), **FITTING)


def hugging_face(source):
    from transformers import AutoImageProcessor, AutoModelForImageClassification

    model = load_model(f"hf:{source}")
    processor, net = AutoImageProcessor.from_pretrained(source), AutoModelForImageClassification.from_pretrained(source)
    return model, own_code(lambda x: net(x).logits, lambda image: processor(image, return_tensors="pt").pixel_values[0])


def composed(*steps, read=opened):
    return partial(compose, transform=v2.Compose(steps), read=read)


V2_TO_INPUT = (v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD))
FORMS = {
    "checkpoint": checkpoint,
    "compose": compose,
    "compose-squash": composed(transforms.Resize((200, 240), Image.BICUBIC), TO_INPUT),
    "compose-weights": partial(compose, transform=torchvision.models.ResNet50_Weights.IMAGENET1K_V2.transforms()),
    "compose-v2": composed(v2.ToImage(), v2.Resize(256), v2.CenterCrop(224), *V2_TO_INPUT),
    "compose-floats": composed(transforms.ToTensor(), FIT, transforms.Normalize(MEAN, STD)),
    "compose-aliased": composed(v2.ToImage(), v2.Resize((224, 224), antialias=False), *V2_TO_INPUT),
    "compose-grey": composed(FIT, transforms.Grayscale(3), TO_INPUT),
    "dictionary": dictionary,
    "torchscript": torchscript,
    "bgr-0-to-255": bgr_0_to_255,
    "grey": grey,
    "onnx": onnx_floats,
    "onnx-grey": onnx_grey,
    "onnx-bytes": onnx_bytes,
}


def gaps(model, theirs, files):
    """For each photo, the largest difference in any class's probability."""
    return np.abs(model.predict(files) - np.stack([theirs(file) for file in files])).max(axis=1)


def photos(folder):
    files = [sample.path for sample in photographs().values()]
    for index, file in enumerate(list(files)):
        picture = opened(file)
        scale = (3e6 / (picture.width * picture.height)) ** 0.5
        large = picture.resize((round(picture.width * scale) + index, round(picture.height * scale)), Image.LANCZOS)
        large.save(folder / file.name, quality=92)
        files.append(folder / file.name)
    return files


def main(names):
    net = torchvision.models.resnet18().eval()
    net.load_state_dict(load_model("resnet18").network.body.state_dict())
    with tempfile.TemporaryDirectory() as folder:
        files = photos(Path(folder))
        for name in names or [*FORMS, *HUB]:
            found = gaps(*(FORMS[name](net, Path(folder)) if name in FORMS else hugging_face(name)), files)
            print(f"{name:<30}{len(files)} photos: median {np.median(found):.5f}, most {found.max():.5f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
