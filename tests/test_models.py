import hashlib
import http.server
import shutil
import threading

import huggingface_hub
import numpy as np
import pytest
import timm
import torch
from PIL import Image
from scipy.special import expit, softmax
from torch import nn

from onepix_core import Classifier, OnepixError, attack, load_image, load_model
from onepix_core.images.gallery import cifar_sample, photographs
from onepix_core.models import download
from onepix_core.models.card import Card
from onepix_core.models.pretrained import timm_classifier
from onepix_core.models.registry import MODELS
from onepix_core.paths import ASSETS
from tests.toys import LABELS, constant, grey, toy, weak_spot

BUNDLED = ASSETS / "models" / "cifar-cnn"


def test_the_bundled_model_is_small_and_as_good_as_its_card_says(cifar_cnn):
    samples = cifar_sample().values()
    answers = cifar_cnn.predict([load_image(sample.path) for sample in samples]).argmax(axis=1)
    accuracy = np.mean(
        [cifar_cnn.labels[answer] == sample.label for answer, sample in zip(answers, samples, strict=True)]
    )
    assert Card.read(BUNDLED).accuracy >= 0.9
    assert accuracy == pytest.approx(Card.read(BUNDLED).accuracy, abs=0.06)
    assert sum(file.stat().st_size for file in BUNDLED.iterdir()) <= 3e6


def test_a_module_is_normalised_as_stated_and_never_altered():
    torch.manual_seed(0)
    module = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Dropout(), nn.Flatten(), nn.Linear(4 * 6 * 8, 3))
    state = {name: tensor.clone() for name, tensor in module.state_dict().items()}
    mean, std = np.array([0.1, 0.5, 0.7]), np.array([0.2, 0.3, 0.4])
    model = Classifier.from_module(module, input_size=(8, 10), mean=mean, std=std, labels=LABELS)
    images = np.random.default_rng(0).integers(0, 256, (5, 8, 10, 3), np.uint8)
    attack(model, images[0], budget=50)
    assert module.training
    assert all(parameter.requires_grad for parameter in module.parameters())
    assert all(torch.equal(state[name], tensor) for name, tensor in module.state_dict().items())
    inputs = torch.tensor((images / 255 - mean) / std, dtype=torch.float32).permute(0, 3, 1, 2)
    assert np.allclose(model.predict(images), module.eval()(inputs).softmax(1).detach(), atol=1e-6)


def test_probabilities_must_be_declared():
    def probabilities(images):
        return softmax(weak_spot(images), axis=1)

    with pytest.raises(OnepixError, match='outputs="probabilities"'):
        attack(toy(probabilities), grey())
    assert np.allclose(toy(probabilities, outputs="probabilities").predict([grey()]), probabilities(grey()[None]))
    with pytest.raises(OnepixError, match="not between 0 and 1"):
        toy(constant, outputs="probabilities").predict([grey()])


def test_a_one_logit_model_is_two_classes():
    model = toy(lambda images: weak_spot(images)[:, 1] - 3, labels=["no", "yes"])
    assert np.allclose(model.predict([grey()]), [[expit(3), expit(-3)]])
    assert attack(model, grey()).success


def test_wrong_shapes_and_float_images_are_refused():
    with pytest.raises(OnepixError, match="2 labels"):
        toy(constant, labels=["a", "b"]).predict([grey()])
    with pytest.raises(OnepixError, match="uint8"):
        attack(toy(constant), grey() / 255 - 0.5)


@pytest.mark.parametrize("name", ["resnet81", "timm:resnet81", "timm:hf-hub:a/b", ""])
def test_unknown_models_are_named(name):
    with pytest.raises(OnepixError, match=r"There is no .*model"):
        load_model(name)


def test_a_model_folder_loads_and_a_damaged_one_is_named(tmp_path, cifar_cnn, opening_image):
    folder = shutil.copytree(BUNDLED, tmp_path / "mine")
    assert np.array_equal(load_model(folder).predict([opening_image]), cifar_cnn.predict([opening_image]))
    (folder / "weights.safetensors").write_bytes(b"junk")
    with pytest.raises(OnepixError, match="damaged"):
        load_model(folder)


def test_every_timm_record_names_real_weights():
    names = {record.weights for record in MODELS.values() if record.source == "timm"}
    assert names <= set(timm.list_pretrained())


def test_a_downloaded_model_agrees_with_timm():
    try:
        model = load_model("ResNet-18")
    except download.NotDownloaded as error:
        if not isinstance(error.__cause__, OSError):  # as the hub's errors for no connection or a refusal are
            raise
        pytest.skip(str(error))
    reference = timm.create_model(MODELS["resnet18"].weights).eval()
    reference.load_state_dict(model.network.body.state_dict())
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(reference))
    path = photographs()["koala"].path
    ours = model.predict([load_image(path)])
    assert np.allclose(ours, reference(transform(Image.open(path))[None]).softmax(1).detach(), atol=2e-3)
    assert model.labels[ours.argmax()] == "koala"


def fit_of(name):
    body = nn.Identity()
    weights = MODELS[name].weights if name in MODELS else name.removeprefix("timm:")
    body.pretrained_cfg = timm.get_pretrained_cfg(weights).to_dict()
    return timm_classifier(body, name).resize, body


@pytest.mark.parametrize(
    ("name", "side", "crop"),
    [
        ("resnet152", 224, 0.965),
        ("timm:resnet18.a3_in1k", 224, 0.95),
        ("timm:tf_efficientnetv2_s.in1k", 384, 1),
        # Published figures and stored runs rest on these.
        ("resnet18", 224, 0.875),
        ("resnet50", 224, 0.95),
        ("inception-v3", 299, 0.875),
        ("efficientnet-b0", 224, 0.875),
        ("mobilenet-v3", 224, 0.875),
        ("vit-b16", 224, 0.9),
    ],
)
def test_models_run_at_their_evaluation_size(name, side, crop):
    fit, _ = fit_of(name)
    assert (fit.size, fit.crop) == ((side, side), crop)


@pytest.mark.parametrize("name", ["timm:volo_d4_448", "timm:volo_d5_512", "resnet152"])
@pytest.mark.parametrize("size", [(500, 500), (640, 427), (331, 360), (200, 900)])
def test_pictures_are_fitted_as_timm_fits_them_even_with_a_crop_above_one(name, size):
    fit, body = fit_of(name)
    picture = Image.open(photographs()["koala"].path).resize(size)
    config = timm.data.resolve_model_data_config(body, use_test_size=True)
    expected = timm.data.create_transform(**config, normalize=False)(picture).permute(1, 2, 0).numpy()
    assert np.abs(fit(np.array(picture)).astype(int) - expected).max() <= 2


def test_hub_progress_never_runs_backwards(monkeypatch):
    def two_bars(*_, tqdm_class):
        """As the hub's Xet client: bytes received run ahead of bytes written, and end with a total of their own."""
        written, received = tqdm_class(total=100, mininterval=0), tqdm_class(total=100, mininterval=0)
        for bar, count in ((received, 40), (written, 10), (received, 40), (written, 40)):
            bar.update(count)
        received.total = received.n
        received.close()
        written.update(50)
        written.close()
        return "weights"

    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda _: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", two_bars)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    shares = []
    download.from_hub("a/b", "net", lambda done, total: shares.append(done / total))
    assert (shares, set(shares)) == (sorted(shares), {0, 0.4, 0.8, 1})


@pytest.mark.parametrize("offline", [False, True])
def test_a_failed_hub_download_says_so_and_is_not_begun_offline(monkeypatch, offline):
    def refuse(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", refuse if offline else lambda _: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", (lambda *_, **__: "begun") if offline else refuse)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    with pytest.raises(OnepixError, match="resnet152 could not be downloaded"):
        load_model("resnet152")


def test_a_url_download_reports_progress_is_checked_and_is_kept(tmp_path, monkeypatch):
    content = bytes(3 * 2**20)

    class Weights(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    monkeypatch.setattr(download, "cache_folder", lambda: tmp_path)
    progress = []
    with http.server.HTTPServer(("127.0.0.1", 0), Weights) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}"
        url = f"{root}/net-{hashlib.sha256(content).hexdigest()[:8]}.pth"
        download.from_url(url, "net", lambda done, total: progress.append(done / total))
        with pytest.raises(OnepixError, match="could not be downloaded"):
            download.from_url(f"{root}/net-00000000.pth", "net", None)
        server.shutdown()
    assert progress == [1 / 3, 2 / 3, 1]
    assert download.from_url(url, "net", None).read_bytes() == content
    assert len(list(tmp_path.iterdir())) == 1
