"""Audits that a release wrote still open and resume. The files in stored/ are never made again."""

import json
from pathlib import Path

from onepix_core import audit
from onepix_core.studies.journal import Journal
from tests.test_stored import copy_samples
from tests.toys import write_images

STORED = Path(__file__).parent / "stored"


def test_a_half_finished_version_2_audit_resumes_with_the_default_settings(cifar_cnn, tmp_path):
    write_images(tmp_path, {"study.jsonl": (STORED / "v2/half-audit-auto.jsonl").read_bytes()})
    (old,) = Journal(tmp_path / "study.jsonl").read().rows
    done = audit(cifar_cnn, copy_samples(tmp_path / "photos", (0, 1)), out=tmp_path, workers=1, upload_sample=0)
    assert (done.study.rows[0], len(done.study.rows)) == (old, 2)


def test_a_version_3_study_opens_whole():
    study = Journal(file := STORED / "v3/study.jsonl").read()
    stored = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    for before, record in zip(stored, [study.header, *study.rows], strict=True):
        assert before.items() <= json.loads(record.model_dump_json()).items()
    assert (study.plan.robust, study.proved("custom+masking").total) == (True, 1)
    assert all(row.calls and row.upload for row in study.rows)
