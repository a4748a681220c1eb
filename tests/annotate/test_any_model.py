from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

from skfold.annotate import EmbeddingAnnotator, ESMAnnotator
from tests.helpers import AMINO_ACIDS, MODEL, UBIQUITIN


def test_encoder_agrees_with_the_onnx_network():
    (ours,) = EmbeddingAnnotator(MODEL).fit_transform([UBIQUITIN])
    (theirs,) = ESMAnnotator(MODEL, dtype="float32").fit_transform([UBIQUITIN])
    assert_allclose(ours.embedding, theirs.embedding, atol=0.05 * theirs.embedding.std(dtype=float))


@pytest.mark.parametrize("kind", ["bert", "t5"])
def test_encoders_that_want_spaces(kind):
    letters = list(AMINO_ACIDS + "X")
    sizes = {"vocab_size": 32, "hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
    if kind == "bert":
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
        vocabulary = {word: i for i, word in enumerate(words)}
        tokenizer = transformers.BertTokenizer(vocabulary, do_lower_case=False)
        network, rows = transformers.BertModel(transformers.BertConfig(**sizes)), slice(1, -1)
    else:
        words = ["<pad>", "</s>", "<unk>", *(f"▁{a}" for a in letters)]
        tokenizer = transformers.T5Tokenizer([(word, -1.0) for word in words], extra_ids=0)
        network, rows = transformers.T5EncoderModel(transformers.T5Config(**sizes)), slice(-1)
    tokenizer.save_pretrained(kind)
    network.eval().save_pretrained(kind)
    with torch.no_grad():
        expected = network(**tokenizer("M K V X W", return_tensors="pt")).last_hidden_state[0, rows]
    (protein,) = EmbeddingAnnotator(kind, layers=2).fit_transform(["MKVBW"])
    assert_allclose(protein.embedding, expected.numpy(), atol=5e-3)


def test_function_runs_in_windows_and_once_for_each_name():
    seen = []

    def codes(sequence):
        seen.append(sequence)
        return [[ord(letter)] for letter in sequence]

    def count_calls(**options):
        seen.clear()
        annotator = EmbeddingAnnotator(codes, window=30, cache="kept", **options)
        assert annotator.fit_transform([UBIQUITIN])[0].embedding[:, 0].tolist() == list(
            UBIQUITIN.encode()
        )
        return [len(sequence) for sequence in seen].count(30)

    assert count_calls() == count_calls() == 4
    assert not Path("kept").exists()
    assert [count_calls(name=name) for name in ("a/b", "a/b", "a_b")] == [4, 0, 4]


def test_function_may_pool():
    (protein,) = EmbeddingAnnotator(lambda s: [s.count("K"), 1]).fit_transform(["MKK"])
    assert (protein.embedding, protein.pooled.tolist()) == (None, [2, 1])


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda s: np.ones((len(s) + 2, 4)), "start and end tokens"),
        (lambda s: np.full((len(s), 4), 1e6), "too large"),
        (len, "array of vectors"),
    ],
)
def test_bad_function_is_refused(function, cause):
    with pytest.raises(ValueError, match=cause):
        EmbeddingAnnotator(function).fit_transform(["MKV"])
