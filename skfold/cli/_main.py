"""Arguments, and errors as one line."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NoReturn

from skfold import __version__

RECIPES = [
    "sequence-dfg",
    "protfold-dfg",
    "protfold-dfg-paper",
    "fold-ltr-tcp",
    "deepfr",
    "deepsvm-fold",
    "deepsvm-fold-profile",
    "motifcnn-fold",
    "motifcnn-fold-profile",
    "sofm-top",
    "sofm-sw",
    "sofm-smsw",
    "sofm-sdsw",
    "sofm-sdgsw",
]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}\n")


def _make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="skfold", description="Recognise protein folds from sequence.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    def add_command(name: str, summary: str) -> Any:
        command = commands.add_parser(name, help=summary, description=summary)
        group = command.add_argument_group("computing")
        group.add_argument("--esm", metavar="MODEL", help="an ESM-2 model's name or folder")
        group.add_argument("--device", default="cpu", help="a torch device, such as cuda")
        group.add_argument(
            "--n-jobs", type=int, default=-1, metavar="N", help="threads (default: all)"
        )
        group.add_argument(
            "--scheduler", metavar="ADDRESS", help="spread the work over a Dask cluster"
        )
        return command.add_argument

    def add_labelled_data(add: Any, names: str) -> None:
        add("data", help=f"a labelled FASTA file, or {names}")
        add("--labels", metavar="TABLE", help="labels by id, in place of those in the headers")
        add("--level", choices=["fold", "superfamily", "family"], default="fold")

    add = add_command("predict", "Predict the folds of the proteins in a FASTA file.")
    add("fasta", help="the proteins, or - for standard input")
    add("--model", metavar="FILE", help="a library made by 'skfold fit' (default: all SCOPe folds)")
    add("--top", type=int, default=1, metavar="K", help="folds for each segment (default: 1)")
    add("--json", action="store_true", help="write JSON, not TSV")
    add("--no-cache", action="store_true", help="keep no embeddings on disk")
    add("-o", "--output", metavar="FILE", help="write here, not to standard output")

    add = add_command("fit", "Build a library from labelled proteins.")
    add_labelled_data(add, "scope")
    add("-o", "--output", metavar="FILE", required=True, help="where to save the library")

    add = add_command("evaluate", "Cross-validate a recipe on unseen superfamilies.")
    add_labelled_data(add, "lindahl or scope")
    add("--profiles", metavar="FOLDER", help="MSAs or profiles, named after the ids")
    add("--recipe", choices=RECIPES, default=RECIPES[0], metavar="NAME", help=", ".join(RECIPES))
    add("--json", action="store_true", help="write JSON, not a table")
    return parser


def _report(kind: str, message: object) -> None:
    print(f"skfold: {kind}: {' '.join(str(message).split())}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status.

    Parameters
    ----------
    argv : list of str, default=None
        The arguments; by default those of the process.

    Returns
    -------
    int
        0 on success, 1 on an error, 130 when interrupted.

    Examples
    --------
    >>> from skfold.cli import main
    >>> main(["evaluate", "absent.fasta"])
    1
    """
    args = _make_parser().parse_args(argv)
    try:
        with ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings())
            warnings.showwarning = lambda message, *_, **__: _report("warning", message)
            if args.scheduler:
                _use_cluster(args.scheduler, stack)
            importlib.import_module(f"skfold.cli._{args.command}").run(args)
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as head, has had enough. Python would complain at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, OSError, ImportError, MemoryError) as error:
        _report("error", error)
        return 1
    except KeyboardInterrupt:
        _report("interrupted", "embeddings made so far are in the cache")
        return 130
    return 0


def _use_cluster(address: str, stack: ExitStack) -> None:
    from joblib import parallel_config

    from skfold.utils import require_extra

    require_extra("dask", "--scheduler", "distributed")
    from distributed import Client

    stack.enter_context(Client(address, timeout=10))
    stack.enter_context(parallel_config("dask", n_jobs=-1))
