"""Finding an ESM-2 checkpoint, naming its revision, and loading it once a process."""

from __future__ import annotations

import hashlib
import json
import threading
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from skfold.utils import require_extra

if TYPE_CHECKING:
    from skfold.annotate._esm_network import ESMNetwork

_FILES = ["config.json", "vocab.txt", "*.safetensors"]
_loading = threading.Lock()


class Checkpoint(NamedTuple):
    """A model at one revision. It is small, so it travels to workers."""

    name: str
    revision: str
    n_layers: int
    width: int


def find_checkpoint(model: str, revision: str | None) -> Checkpoint:
    """Describe a model on Hugging Face or in a folder, downloading it if necessary."""
    folder = _find_folder(model, revision)
    config = json.loads((folder / "config.json").read_text())
    if (config.get("model_type"), config.get("position_embedding_type")) != ("esm", "rotary"):
        raise ValueError(f"model {model!r} is not an ESM-2 model.")
    found = folder.name
    if Path(model).is_dir():
        files = sorted(file for pattern in _FILES for file in folder.glob(pattern))
        found = _digest(tuple((file, file.stat().st_mtime_ns) for file in files))
        if revision not in (None, found):
            raise ValueError(f"The model in {model!r} is not at revision {revision}.")
    return Checkpoint(model, found, config["num_hidden_layers"], config["hidden_size"])


def _is_complete(folder: Path) -> bool:
    return all(any(folder.glob(pattern)) for pattern in _FILES)


def _find_folder(model: str, revision: str | None) -> Path:
    require_extra("esm", "ESMAnnotator", "huggingface_hub")
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    folder = Path(model).absolute()
    if not folder.is_dir():
        try:
            # A copy on disk is used as it is: no wait for the network, and no update.
            config = try_to_load_from_cache(model, "config.json", revision=revision)
            if isinstance(config, str) and _is_complete(Path(config).parent):
                return Path(config).parent
            folder = Path(snapshot_download(model, revision=revision, allow_patterns=_FILES))
        except Exception as error:  # The hub's errors share no narrower base.
            cause = " ".join(str(error).split())[:200]
            raise OSError(
                f"The model {model!r} is no folder and could not be downloaded: {cause}"
            ) from error
    if not _is_complete(folder):
        raise OSError(f"The model {model!r} lacks one of {', '.join(_FILES)}.")
    return folder


@cache
def _digest(files: tuple[tuple[Path, int], ...]) -> str:
    digest = hashlib.sha256()
    for path, _ in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def choose_dtype(dtype: str, device: str) -> str:
    """Resolve "auto": bfloat16 where the hardware multiplies it natively."""
    if dtype != "auto":
        return dtype
    if device.startswith("cuda"):
        import torch

        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        from llvmlite.binding import get_host_cpu_features

        native = device == "cpu" and get_host_cpu_features().get("avx512bf16", False)
    return "bfloat16" if native else "float32"


def load_network(checkpoint: Checkpoint, device: str, dtype: str) -> ESMNetwork:
    """Return the network, loading it only the first time that this process asks."""
    with _loading:
        return _load(checkpoint, device, dtype)


@lru_cache(maxsize=2)
def _load(checkpoint: Checkpoint, device: str, dtype: str) -> Any:
    require_extra("esm", "ESMAnnotator", "torch", "safetensors")
    from safetensors import SafetensorError

    from skfold.annotate._esm_network import ESMNetwork

    find_checkpoint(checkpoint.name, checkpoint.revision)  # A folder may have changed.
    try:
        return ESMNetwork(_find_folder(checkpoint.name, checkpoint.revision), device, dtype)
    except SafetensorError as error:
        raise OSError(f"The weights of {checkpoint.name!r} are damaged: {error}") from error
