import os
import pickle
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import snapshot_download
from numpy.testing import assert_allclose, assert_array_equal
from transformers import AutoTokenizer, EsmForMaskedLM

from skfold import Protein
from skfold.annotate import ESMAnnotator, JackhmmerAnnotator, _esm
from skfold.datasets import make_folds
from skfold.io import read_msa
from tests.helpers import AMINO_ACIDS, MODEL, UBIQUITIN, random_sequence, run_tool, write_fasta


def annotate(X, model=MODEL, **params):
    return ESMAnnotator(model, **{"dtype": "float32", "cache": False, **params}).fit_transform(X)


def test_equals_transformers():
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    reference = EsmForMaskedLM.from_pretrained(MODEL, attn_implementation="eager").eval()
    (protein,) = annotate([UBIQUITIN + "XBZ"], layers=[6, 0.5], profile=True, contacts=True)
    inputs = tokenizer(protein.sequence, return_tensors="pt")
    with torch.no_grad():
        states = reference(**inputs, output_hidden_states=True).hidden_states
        contacts = reference.predict_contacts(inputs.input_ids, inputs.attention_mask)[0]
        inputs.input_ids[0, 3:-1:7] = tokenizer.mask_token_id
        logits = reference(**inputs).logits[0, 3:-1:7][
            :, tokenizer.convert_tokens_to_ids(list(AMINO_ACIDS))
        ]
    expected = torch.cat([states[6], states[3]], dim=2)[0, 1:-1]
    assert_allclose(protein.embedding, expected, rtol=2e-3, atol=0.02)
    assert_allclose(protein.pooled, expected.mean(dim=0), atol=0.01)
    assert_allclose(protein.contacts, contacts, atol=3e-3)
    assert_allclose(protein.profile[2::7], logits.softmax(dim=1), atol=3e-3)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-3), ("bfloat16", 2e-2)])
def test_same_alone_as_in_a_batch(dtype, tolerance):
    alone = annotate([UBIQUITIN])[0].embedding.astype(float)
    batched = annotate(["M", UBIQUITIN, random_sequence(150)], dtype=dtype)[1].embedding
    assert np.linalg.norm(batched - alone) < tolerance * np.linalg.norm(alone)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_equals_cpu():
    cpu, gpu = (
        annotate([UBIQUITIN], profile=True, contacts=True, device=d)[0] for d in ("cpu", "cuda")
    )
    for field in ("embedding", "profile", "contacts"):
        assert_allclose(getattr(gpu, field), getattr(cpu, field), rtol=2e-3, atol=2e-3)


def test_long_sequence_is_done_in_windows():
    sequence = random_sequence(1500)
    whole, head, tail = (
        p.embedding for p in annotate([sequence, sequence[:1022], sequence[-1022:]], layers=1)
    )
    assert len(whole) == 1500
    assert_allclose(whole[:478], head[:478], rtol=2e-3, atol=1e-4)
    assert_allclose(whole[1022:], tail[-478:], rtol=2e-3, atol=1e-4)
    assert_allclose(whole[750], (head[750] + tail[272]) / 2, atol=0.05)
    with pytest.raises(ValueError, match="limit of 5,000"):
        annotate(["A" * 5001], contacts=True)


def test_users_profile_and_contacts_are_kept():
    mine = Protein("MKV", msa=["MRV"], contacts=np.eye(3), embedding=np.ones((3, 2)))
    (result,) = annotate([mine], profile=True, contacts=True, pooled_only=True, layers=1)
    assert_array_equal(result.contacts, np.eye(3))
    assert (result.profile, result.embedding, result.pooled.shape) == (None, None, (320,))


def test_cache_is_keyed_by_sequence_and_settings(monkeypatch):
    computed, compute = [], _esm.annotate_batch
    monkeypatch.setattr(
        _esm, "annotate_batch", lambda *args: computed.extend(dict(args[-1])) or compute(*args)
    )
    first = annotate([UBIQUITIN, "MKV", Protein("mkv", "twin")], cache="c")
    assert annotate([UBIQUITIN, "AAA"], cache="c")[0] == first[0]
    assert computed == [UBIQUITIN, "MKV", "AAA"]
    annotate(["MKV"], cache="c", layers=2)
    annotate(["MKV"], cache="c", dtype="bfloat16")
    os.truncate(first[0].embedding.filename, 500)
    annotate([UBIQUITIN], cache="c")
    assert computed[3:] == ["MKV", "MKV", UBIQUITIN]
    assert len(pickle.dumps(first[0])) < 1000 < first[0].embedding.nbytes


def test_model_folder_is_keyed_by_its_content():
    shutil.copytree(
        snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "*.safetensors"]), "model"
    )
    (before,) = annotate(["MKV"], "model", cache="c")
    assert before == annotate(["MKV"])[0]
    changed = EsmForMaskedLM.from_pretrained(MODEL)
    changed.esm.embeddings.word_embeddings.weight.data *= 2
    changed.save_pretrained("model")
    assert before != annotate(["MKV"], "model", cache="c")[0]


def test_two_processes_and_a_kill_spoil_nothing():
    X = [random_sequence(150, seed) for seed in range(50)]
    script = "from skfold.annotate import ESMAnnotator;"
    script += f"ESMAnnotator({MODEL!r}, 1, dtype='float32', cache='c').fit_transform({X})"
    victim, survivor = (subprocess.Popen([sys.executable, "-c", script]) for _ in range(2))
    while not any(Path("c").rglob("*.npy")) and victim.poll() is None:
        time.sleep(0.005)
    victim.kill()
    assert (victim.wait(), survivor.wait()) == (-9, 0)
    for cached, fresh in zip(annotate(X, layers=1, cache="c"), annotate(X, layers=1), strict=True):
        assert_allclose(cached.embedding, fresh.embedding, rtol=2e-3, atol=1e-3)


def test_full_disk_gives_a_clear_error_and_leaves_no_part():
    annotate(["MKV"], cache="c")
    before = set(Path("c").rglob("*.*"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"cache.*SKFOLD_CACHE"):
            annotate([UBIQUITIN], cache="c")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert set(Path("c").rglob("*.*")) == before


@pytest.mark.parametrize(
    ("params", "error", "cause"),
    [
        ({"model": "no/such/folder"}, OSError, "no/such/folder"),
        ({"model": "."}, OSError, "lacks"),
        ({"layers": 7}, ValueError, "layers"),
        ({"layers": "last"}, ValueError, "layers"),
        ({"device": "abacus"}, ValueError, "device"),
    ],
)
def test_bad_setup(params, error, cause):
    with pytest.raises(error, match=cause):
        annotate(["MKV"], cache="c", **params)
    assert not Path("c").exists()


def test_jackhmmer_equals_the_program():
    proteins = make_folds(3, 3, 2, length=80, random_state=0).data
    database = write_fasta("db.fa", proteins[1:])
    run_tool(f"jackhmmer -N 3 -A q.sto {write_fasta('q.fa', proteins[:1])} {database}")
    found, lonely = JackhmmerAnnotator(database).fit_transform([proteins[0], UBIQUITIN])
    assert found.msa == read_msa("q.sto").msa
    assert (len(found.msa), lonely.msa) == (6, (UBIQUITIN,))
