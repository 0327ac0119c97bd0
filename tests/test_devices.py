"""Where the work runs. The GPUs here are mocks: they report themselves present, and compute on the CPU."""

import gc
import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
import torch
from distributed import LocalCluster
from torch import nn

from onepix_core import Classifier, OnepixError, attack, audit
from onepix_core.explain.vulnerability import VulnerabilitySearch
from onepix_core.scoring import scorer
from onepix_core.scoring.devices import choose_device, forward_on
from onepix_core.studies import executors
from onepix_core.training.checkpoint import Checkpoint
from onepix_core.training.loop import Task, run_epochs
from onepix_core.training.recipes import Recipe
from onepix_core.ui.hosting import HOST
from tests.toys import LABELS, constant, grey, toy, write_images

LOCAL = {
    "n_workers": 1,
    "threads_per_worker": 1,
    "processes": False,
    "protocol": "tcp://",
    "host": "127.0.0.1",
    "scheduler_port": 0,
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}


@pytest.fixture
def gpus(monkeypatch):
    """Returns the devices that candidates were scored on."""
    used = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(scorer, "forward_on", lambda network, device: used.append(device) or forward_on(network, "cpu"))
    return used


@pytest.fixture
def folder(tmp_path):
    return write_images(tmp_path / "in", {f"{level}.png": np.full_like(grey(), level) for level in range(80)})


def small_network(*first):
    module = nn.Sequential(*first, nn.AdaptiveAvgPool2d(1), nn.Flatten())
    return Classifier.from_module(module, input_size=12, labels=LABELS, mean=(-1, 0, 1))


def test_auto_takes_cuda_but_never_mps(gpus, monkeypatch):
    assert choose_device("auto") == "cuda"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert (choose_device("auto"), choose_device("mps")) == ("cpu", "mps")


@pytest.mark.parametrize(("device", "expected"), [("cpu", set()), ("mps", {"mps"}), ("auto", {"cuda"})])
def test_the_apps_device_reaches_searches_maps_and_studies(device, expected, gpus, onepix, monkeypatch, tmp_path):
    monkeypatch.setenv("ONEPIX_DEVICE", "auto")
    for name, value in vars(HOST).items():
        monkeypatch.setattr(HOST, name, value)  # so that it is put back
    monkeypatch.setattr(runpy, "run_module", lambda *_, **__: None)
    assert onepix(f"app --device {device}")[0] == 0
    model, folder = small_network(), write_images(tmp_path / "in", {"1.png": grey()})
    for work in (
        lambda: attack(model, grey(), budget=20),
        lambda: VulnerabilitySearch(model, grey()),
        lambda: audit(model, folder, out=tmp_path / "out", pixels=1, budget=20),
    ):
        gpus.clear()
        work()
        assert set(gpus) == expected


def test_the_app_refuses_an_absent_device_before_it_starts(onepix, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(runpy, "run_module", lambda *_, **__: None)
    assert "no cuda device" in onepix("app --device cuda")[0]


def test_two_jobs_never_share_a_gpu_or_end_each_others_exact_arithmetic():
    first_in, second_in, first_out, seen = Event(), Event(), Event(), []

    class Meet(nn.Module):
        def forward(self, images):
            if not first_in.is_set():
                first_in.set()
                seen.append(second_in.wait(0.3))
            else:
                second_in.set()
                first_out.wait(5)
                seen.append(torch.backends.cudnn.allow_tf32)
            return images

    forward = forward_on(small_network(Meet()).network, "cpu")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(forward, grey()[None]).add_done_callback(lambda _: first_out.set())
        first_in.wait(5)
        forward(grey()[None])
    assert seen == [False, False]
    assert torch.backends.cudnn.allow_tf32


def test_training_on_mps_is_not_channels_last(monkeypatch, tmp_path):
    class OnTheCpu(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, _, args=(), options=None):
            def moved(value):
                return "cpu" if isinstance(value, str) and value == "mps" else value

            return function(*map(moved, args), **{name: moved(value) for name, value in (options or {}).items()})

    body, plain = nn.Conv2d(3, 2, 3), []
    body.register_forward_pre_hook(lambda _, given: plain.extend(t.is_contiguous() for t in (*given, body.weight)))
    with OnTheCpu():
        task = Task(lambda: body, lambda scores, *_: scores(grey()[None]).mean(), 1, Recipe(1, 0.1), 0, "")
        run_epochs(body, task, "mps", Checkpoint(tmp_path / "checkpoint", ""), None)
    assert plain == [True, True]


def test_only_a_model_that_runs_on_the_gpu_drops_to_one_worker(gpus, monkeypatch, tmp_path):
    asked, real = [], executors.on_local_cores
    monkeypatch.setattr(executors, "on_local_cores", lambda *given: asked.append(given[1]) or real(given[0], 1))
    monkeypatch.setattr(executors.loky, "cpu_count", lambda: 2)
    folder = write_images(tmp_path / "in", {"1.png": grey(), "2.png": grey()})
    for out, model in (("function", toy(constant)), ("module", small_network())):
        audit(model, folder, out=tmp_path / out, budget=5, upload_sample=0)
    assert asked == [2, 1]


def test_a_cluster_is_asked_for_its_device_and_the_client_is_not(folder, monkeypatch, tmp_path):
    from distributed.worker import thread_state

    def on_a_worker():
        return hasattr(thread_state, "execution_state")

    with LocalCluster(**LOCAL) as cluster:
        options = {"budget": 5, "upload_sample": 0, "device": "cuda", "scheduler": cluster.scheduler_address}
        monkeypatch.setattr(torch.cuda, "is_available", on_a_worker)
        assert len(audit(toy(constant), folder, out=tmp_path / "there", **options).study.rows) == 80
        monkeypatch.setattr(torch.cuda, "is_available", lambda: not on_a_worker())
        with pytest.raises(OnepixError, match="no cuda device on a worker of the cluster"):
            audit(toy(constant), folder, out=tmp_path / "absent", **options)
    assert not (tmp_path / "absent").exists()


@pytest.mark.parametrize("after", [1, 81], ids=["looking", "attacking"])
def test_a_cluster_that_closes_is_named_and_the_audit_resumes(after, folder, tmp_path):
    steps = []
    with LocalCluster(**LOCAL) as cluster:

        def close(*step):
            steps.append(step)
            if len(steps) == after:
                cluster.close()

        with pytest.raises(OnepixError, match="closed; repeat the command"):
            audit(
                toy(constant),
                folder,
                out=tmp_path / "out",
                budget=5,
                scheduler=cluster.scheduler_address,
                on_progress=close,
            )
    assert (
        len(audit(toy(constant), folder, out=tmp_path / "out", budget=5, workers=1, upload_sample=0).study.rows) == 80
    )


def test_a_worker_leaves_with_its_parent_though_getppid_never_changes(monkeypatch):
    left = Event()
    with subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as parent:
        monkeypatch.setattr(os, "getppid", lambda: parent.pid)
        monkeypatch.setattr(os, "_exit", lambda _: left.set())
        monkeypatch.setattr(gc, "freeze", lambda: None)
        monkeypatch.setattr(executors, "_worker_of_this_process", [])
        executors._settle_in(executors.cloudpickle.dumps(None), parent.pid)
        assert not left.wait(0.3)
        parent.kill()
        gone = left.wait(5)
    assert gone
