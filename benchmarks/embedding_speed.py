"""Annotation beside a plain transformers loop, and embedding alignment beside its products."""

import os
import tempfile

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from transformers import AutoTokenizer, EsmModel

from benchmarks._common import fastest, make_parser, show
from skfold.annotate import ESMAnnotator, choose_dtype
from skfold.datasets import fetch_scope
from skfold.similarity import AlignmentKernel


def main():
    os.environ["SKFOLD_REUSE_MB"] = "0"  # A repeat must be computed again.
    args = make_parser(__doc__).parse_args()
    sample = np.random.default_rng(0).choice(fetch_scope().data, 400, replace=False)
    few = [str(protein) for protein in sample[:16]]
    tokenizer = AutoTokenizer.from_pretrained(args.model)
    reference = EsmModel.from_pretrained(args.model, add_pooling_layer=False).eval()

    def plain():
        with torch.no_grad():
            for sequence in few:
                reference(**tokenizer(sequence, return_tensors="pt"), output_hidden_states=True)

    def annotate(cache):
        return ESMAnnotator(args.model, cache=cache, verbose=False).fit_transform(few)

    with tempfile.TemporaryDirectory() as folder:
        folders = [f"{folder}/0", f"{folder}/1"]
        runs = {
            "first pass": lambda: annotate(folders.pop()),
            "second pass": lambda: annotate(f"{folder}/1"),
        }
        times = fastest({"transformers, float32": plain, **runs}, repeats=2)
    rows = [
        [name, f"{sum(map(len, few)) / t:,.0f}", f"{times['transformers, float32'] / t:,.2f}"]
        for name, t in times.items()
    ]
    show(
        f"{args.model}, {choose_dtype('auto', 'cpu')}",
        ["", "Residues a second", "Speed ÷ transformers"],
        rows,
    )

    proteins = ESMAnnotator(args.model).fit_transform(sample)
    kernel = AlignmentKernel("embedding").fit(proteins[30:])
    vectors = [v.astype(np.float32) for v in kernel.scorer_.transform(proteins)]
    rows, columns = np.vstack(vectors[:30]), np.vstack(vectors[30:])

    def products():
        for start in range(0, len(columns), 1024):
            rows @ columns[start : start + 1024].T

    with threadpool_limits(1):
        times = fastest({"products": products, "kernel": lambda: kernel.transform(proteins[:30])})
    print(
        f"\nEmbedding alignment costs {times['kernel'] / times['products']:.2f} times its products."
    )


if __name__ == "__main__":
    main()
