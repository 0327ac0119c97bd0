"""Fast scoring against the independent answer: the untouched module on images painted by hand."""

import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional

from onepix_core import Classifier, OnepixError, attack, load_image
from onepix_core.images.gallery import photographs
from onepix_core.models.answers import Answers
from onepix_core.optimizers.table import OPTIMIZERS
from onepix_core.scoring import scorer, windowed
from onepix_core.scoring.devices import forward_on
from onepix_core.scoring.gradient import lead_gradient
from onepix_core.scoring.program import program_for
from onepix_core.scoring.scorer import Scorer
from onepix_core.search.space import Space
from onepix_core.search.threat import Threat
from tests.architectures import WITH_GRADIENTS, random_model
from tests.toys import LABELS, constant, grey, paint_by_hand, toy

WIDTH = 4
pytestmark = pytest.mark.filterwarnings("ignore:Using padding='same'")


@pytest.fixture(autouse=True, scope="module")
def windows_however_small_the_model():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scorer, "WINDOWS_FROM", 0)
        patch.setattr(scorer, "WINDOWED_SHARE", 0)
        patch.setattr(scorer, "REBASE_AFTER", 2)
        yield


class Lambda(nn.Module):
    def __init__(self, function, *parts):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x):
        return self.function(x, *self.parts)


def conv(size=3, inputs=WIDTH, **options):
    return nn.Conv2d(inputs, WIDTH, size, **{"padding": "same"} | options)


def norm():
    layer = nn.BatchNorm2d(WIDTH)
    for tensor in (layer.weight.data, layer.bias.data, layer.running_mean, layer.running_var):
        tensor.uniform_(0.5, 1.5)
    return layer


def residual_in_place(x, layer):
    y = layer(x)
    y += x
    return y.relu_()


def alias_changed_in_place(x, layer):
    y = layer(x)
    alias = y
    y.mul_(2)
    return alias - x


def view_changed_in_place(x, layer):
    y = layer(x)
    y[:, :2].neg_()
    y[:, 3] = 0.5
    return y


BLOCKS = [
    lambda: nn.ReLU(inplace=True),
    nn.SiLU,
    nn.Dropout,
    lambda: nn.PReLU(WIDTH),
    norm,
    lambda: nn.Sequential(conv(bias=False), norm(), nn.ReLU()),
    lambda: conv(4),
    lambda: conv(padding=1, padding_mode="reflect"),
    lambda: nn.ZeroPad2d((0, 1, 2, -1)),
    lambda: nn.GroupNorm(2, WIDTH),
    lambda: Lambda(residual_in_place, conv()),
    lambda: Lambda(alias_changed_in_place, conv()),
    lambda: Lambda(view_changed_in_place, conv()),
    lambda: Lambda(lambda x, a, b: (y := a(x)) + b(y), conv(), norm()),
    lambda: Lambda(lambda x, a, b: a(x) * b(x).sigmoid(), conv((1, 5)), conv((5, 1))),
    lambda: Lambda(lambda x, a, b: b(torch.cat([x, a(x)], 1)), conv(), conv(1, 2 * WIDTH)),
    lambda: Lambda(lambda x: x * x.mean((2, 3), keepdim=True).sigmoid()),
    lambda: Lambda(lambda x: x + torch.linspace(0, 1, x.shape[-1])),
    lambda: Lambda(lambda x: torch.cat([x, x], 3)),
    lambda: Lambda(lambda x: functional.max_pool2d(x, 2)),
]


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


def builds(kind, **options):
    return st.fixed_dictionaries(options).map(lambda chosen: lambda: kind(**chosen))


POOLING = {"kernel_size": pairs(2, 3), "stride": pairs(1, 2), "padding": pairs(0, 1), "ceil_mode": st.booleans()}
LAYERS = st.one_of(
    builds(
        conv,
        size=pairs(1, 4),
        stride=pairs(1, 3),
        padding=pairs(0, 3),
        dilation=pairs(1, 2),
        groups=st.sampled_from([1, 2, 4]),
    ),
    builds(conv, size=pairs(1, 3), padding=pairs(0, 1)),
    builds(nn.MaxPool2d, dilation=pairs(1, 2), **POOLING),
    builds(nn.AvgPool2d, count_include_pad=st.booleans(), **POOLING),
    st.sampled_from(BLOCKS),
    st.sampled_from(BLOCKS),
)


def network(layers, shape):
    """The last layer weighs every place differently, so that a misplaced window shows."""
    torch.manual_seed(0)
    body = nn.Sequential(conv(inputs=3), *(layer() for layer in layers), Lambda(lambda x: x.view(x.size(0), -1))).eval()
    head = nn.Linear(body(torch.zeros(1, 3, *shape)).shape[1], 3)
    nn.init.normal_(head.weight, std=0.1)
    return body.append(head)


def classifier(module, shape=(16, 16), labels=LABELS):
    return Classifier.from_module(module, input_size=shape, labels=labels, mean=(0.5,) * 3, std=(0.25,) * 3)


def reference(module, image, candidates, size):
    images = np.stack([paint_by_hand(image, edits, size) for edits in candidates])
    with torch.no_grad():
        return module(((torch.tensor(images) / 255 - 0.5) / 0.25).permute(0, 3, 1, 2).contiguous()).numpy()


def fast_logits(model, image, candidates, size=1, score=None):
    score = score or Scorer(model, image, 1000, "cpu")
    return Answers.joined(score(Threat(1, size).images(image, candidates))).logits


def awkward_batches(space, rng):
    scattered = space.random(5, rng)
    on_edges = space.random(5, rng)
    on_edges[..., :2] = np.where(
        rng.random((5, space.pixels, 2)) < 0.7,
        rng.integers(0, 2, (5, space.pixels, 2)) * space.upper[:2],
        on_edges[..., :2],
    )
    overlapping = space.random(5, rng)
    overlapping[..., :2] = np.minimum(
        overlapping[:, :1, :2] + rng.integers(0, 2, (5, space.pixels, 2)), space.upper[:2]
    )
    sharing = np.repeat(space.random(1, rng), 6, axis=0)
    sharing[1:, -1] = space.random(5, rng)[:, 0]
    return [scattered, on_edges, sharing, overlapping, sharing[:1], sharing[[0, 0]], scattered[:, :1]]


@settings(max_examples=250)
@given(
    st.lists(LAYERS, min_size=1, max_size=5), pairs(12, 24), st.integers(1, 4), st.integers(1, 3), st.integers(0, 99)
)
def test_windowed_logits_match_the_plain_module(layers, shape, pixels, size, seed):
    try:
        module = network(layers, shape)
    except RuntimeError:  # the layers shrank the map to nothing
        assume(False)
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (*shape, 3), np.uint8)
    model = classifier(module, shape)
    assume(np.isfinite(reference(module, image, [[]], 1)).all())
    assert program_for(model).windowed
    score = Scorer(model, image, budget=1000, device="cpu")
    for candidates in awkward_batches(Space(shape[0] - size + 1, shape[1] - size + 1, pixels, size), rng):
        assert (
            np.abs(
                fast_logits(model, image, candidates, size, score) - reference(module, image, candidates, size)
            ).max()
            < 1e-4
        )
    assert score.is_fast


def test_an_edit_that_changes_nothing_scores_as_the_clean_image():
    module = network([conv, lambda: nn.MaxPool2d(2), lambda: conv(1), lambda: conv(groups=2)], (16, 16))
    candidates = np.array([[[3, 4, 100, 100, 100]]] * 2)
    logits = fast_logits(classifier(module), grey(16, 16), candidates)
    assert np.allclose(logits, reference(module, grey(16, 16), candidates, 1), atol=1e-5)


def _steadied(model, images):
    """Random weights blow rounding errors up, or let edits fade. Here edits move a logit by 100 times the tolerance."""
    module = copy.deepcopy(model.network.body)
    for layer in module.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.running_var *= 1.15
    scale = 0.01 / np.ptp(classifier(module, model.input_size, model.labels).answers(images).logits, axis=0).max()
    return classifier(Lambda(lambda x, body: scale * body(x), module), model.input_size, model.labels)


@pytest.mark.parametrize("name", WITH_GRADIENTS)
def test_every_architecture_is_scored_exactly_and_fast(name):
    model, rng = random_model(name), np.random.default_rng(0)
    side = model.input_size[0]
    image = model.resize(load_image(photographs()["koala"].path))
    candidates = Space(side - 1, side - 1, 2, 2).random(3, rng)
    images = np.stack([paint_by_hand(image, edits, 2) for edits in candidates])
    model = _steadied(model, images)
    expected = model.answers(images).logits
    score = Scorer(model, image, 1000, "cpu")
    assert np.abs(fast_logits(model, image, candidates, 2, score) - expected).max() < 1e-4
    assert score.is_fast
    assert program_for(model).windowed


def test_windows_cover_a_residual_network_and_save_most_of_its_work(monkeypatch):
    model, work = random_model("resnet18"), []
    program = program_for(model)
    assert program.windowed_multiplications > 0.99 * program.multiplications

    def counted(rows, weight, *more):
        work.append(len(rows) * weight.numel())
        return functional.linear(rows, weight, *more)

    monkeypatch.setattr(windowed, "linear", counted)
    monkeypatch.setattr(windowed, "DENSE_ABOVE", 1)
    fast_logits(model, grey(112, 112), Space(112, 112, 1, 1).random(16, np.random.default_rng(0)))
    assert 0 < sum(work) < 16 * program.multiplications / 2


UNTAPEABLE = {
    "branches on values": lambda x: x.relu() if x.mean() > 0 else -x,
    "leaves through NumPy": lambda x: torch.from_numpy(np.tanh(x.detach().numpy())),
    "mixes the batch": lambda x: x * len(x) ** 0 if len(x) > 1 else x,
}


@pytest.mark.parametrize("function", UNTAPEABLE.values(), ids=UNTAPEABLE)
def test_a_network_that_cannot_be_recorded_runs_plain_and_gives_the_same_answer(function):
    module = network([lambda: Lambda(function)], (16, 16))
    candidates = Space(16, 16, 2, 1).random(4, np.random.default_rng(0))
    model = classifier(module)
    assert program_for(model) is None
    logits = fast_logits(model, grey(16, 16), candidates)
    assert np.allclose(logits, reference(module, grey(16, 16), candidates, 1), atol=1e-6)


def second_opinion(x, first, second):
    out, chosen = first(x), x.mean((1, 2, 3)).abs() > 0.5
    if len(x[chosen]):
        out[chosen] = second(x[chosen])
    return out


@pytest.mark.parametrize(
    "forward",
    [second_opinion, lambda x, net, _: torch.cat([net(part) for part in x.split(8)])],
    ids=["a mask", "chunks"],
)
def test_a_path_that_the_recording_did_not_take_runs_plain(forward, monkeypatch):
    monkeypatch.setattr(scorer, "CHECKED", 0)  # the tape alone must notice
    module = Lambda(forward, network([conv], (16, 16)), network([conv, nn.ReLU], (16, 16)))
    model, bright = classifier(module), np.full((16, 16, 3), 230, np.uint8)
    candidates = Space(16, 16, 1, 1).random(20, np.random.default_rng(0))
    assert program_for(model)
    logits = fast_logits(model, bright, candidates)
    assert np.allclose(logits, reference(module, bright, candidates, 1), atol=1e-4)


def test_a_fast_path_that_is_wrong_on_this_image_is_caught_by_its_first_candidates(monkeypatch):
    module = network([conv], (16, 16))
    model, candidates = classifier(module), Space(16, 16, 1, 1).random(9, np.random.default_rng(0))
    assert program_for(model)
    monkeypatch.setattr(windowed, "linear", lambda *arguments: 2 * functional.linear(*arguments))
    logits = fast_logits(model, grey(16, 16), candidates)
    assert np.allclose(logits, reference(module, grey(16, 16), candidates, 1), atol=1e-5)


def test_a_wrong_fast_path_is_caught_at_set_up(monkeypatch):
    monkeypatch.setattr(windowed, "linear", lambda *arguments: 2 * functional.linear(*arguments))
    assert program_for(classifier(network([conv], (16, 16)))) is None


def test_hooks_count_and_the_module_is_left_alone():
    module = network([lambda: nn.Sequential(conv(bias=False), norm())], (16, 16))
    module[1][0].register_forward_hook(lambda _, __, output: output * 3)
    state = {name: tensor.clone() for name, tensor in module.state_dict().items()}
    model, candidates = classifier(module), Space(16, 16, 1, 1).random(4, np.random.default_rng(0))
    assert program_for(model) is program_for(model) is not None
    logits = fast_logits(model, grey(16, 16), candidates)
    assert np.allclose(logits, reference(module, grey(16, 16), candidates, 1), atol=1e-5)
    for kept in (module, model.network.body):
        assert all(torch.equal(state[name], tensor) for name, tensor in kept.state_dict().items())


def test_setting_up_one_model_does_not_disturb_another_thread(cifar_cnn, opening_image):
    done, expected = threading.Event(), cifar_cnn.predict([opening_image])

    def keep_predicting():
        while not done.is_set():
            assert np.array_equal(cifar_cnn.predict([opening_image]), expected)

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(keep_predicting)
        programs = [program_for(classifier(network([conv], (16, 16)))) for _ in range(5)]
        done.set()
        other.result()
    assert all(programs)


@pytest.mark.parametrize("optimizer", ["de", "pso", "random", "sparse-rs"])
def test_the_fast_and_the_plain_path_find_the_same_attack(optimizer, cifar_cnn, opening_image):
    plain = Classifier.from_function(cifar_cnn.forward, input_size=32, labels=cifar_cnn.labels)
    fast, slow = (
        attack(model, opening_image, optimizer=optimizer, pixels=3, budget=300) for model in (cifar_cnn, plain)
    )
    assert (fast.edits, fast.queries, fast.success) == (slow.edits, slow.queries, slow.success)


def test_devices(cifar_cnn, opening_image):
    scores = forward_on(cifar_cnn.network, "cpu")(opening_image[None])
    assert np.allclose(scores, cifar_cnn.answers(opening_image[None]).logits, atol=1e-5)
    absent = "mps" if torch.cuda.is_available() else "cuda"
    for device, message in ((absent, f"no {absent} device"), ("tpu", "no device called")):
        with pytest.raises(OnepixError, match=message):
            attack(cifar_cnn, opening_image, device=device)


def linear_model():
    """Dog needs a pure green pixel at x=11, y=5, and nothing else moves it at all."""
    module = nn.Sequential(nn.Flatten(), nn.Linear(3 * 16 * 16, 3))
    with torch.no_grad():
        module[1].weight.zero_().view(3, 3, 16, 16)[1, :, 5, 11] = torch.tensor([-1.0, 1, -1])
        module[1].bias.copy_(torch.tensor([5.0, 0, -9]))
    return classifier(module)


def test_the_gradient_is_per_byte():
    gradient = lead_gradient(linear_model().network, grey(16, 16)[None], [1], [0])[1][0]
    assert np.allclose(gradient[5, 11], np.array([-1, 1, -1]) / 255 / 0.25)
    assert np.count_nonzero(gradient) == 3


def test_guided_goes_straight_to_a_spot_that_only_the_gradient_shows():
    result = attack(linear_model(), grey(16, 16), optimizer="guided")
    assert (result.success, result.edits) == (True, [(11, 5, 0, 255, 0)])
    assert result.queries == 3 + OPTIMIZERS["guided"]().first_step
    with pytest.raises(OnepixError, match="needs gradients"):
        attack(toy(constant), grey(), optimizer="guided")


@pytest.mark.parametrize("budget", [1, 3, 4, 17, 200])
@pytest.mark.parametrize(("pixels", "size"), [(1, 1), (5, 3)])
def test_guided_keeps_to_its_budget(budget, pixels, size):
    result = attack(linear_model(), grey(16, 16), optimizer="guided", pixels=pixels, size=size, target=2, budget=budget)
    assert (result.success, result.queries) == (False, budget)
