"""A sentence embedding model that the user names. It is run here: no text leaves the machine."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from cave_git import progress
from cave_git.errors import CaveError

Vector: TypeAlias = NDArray[np.float32]

_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_TOKENS = 512  # that are read of a text, unless the tokenizer has its own limit


class Model:
    def __init__(self, weights: Path, tokenizer: Path, pooling: Path | None) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it reads this as it loads
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers run one text on each core
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        specification = Tokenizer.from_file(tokenizer)
        specification.padding = None
        specification.truncation = specification.truncation or Truncation(max_length=_TOKENS)
        self._tokenizer = specification.compile()
        settings = json.loads(pooling.read_bytes()) if pooling else {}
        self._first_token_only = bool(settings.get("pooling_mode_cls_token"))
        self.size = len(self.embed("word"))
        self.digest = _digest([weights, tokenizer, *filter(None, [pooling])])

    def embed(self, text: str) -> Vector:
        """A text's unit vector. Texts are never batched, as that could change the last bits."""
        encoding = self._tokenizer.encode(text.encode(errors="replace").decode())
        offered = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        inputs = {i.name: np.array([offered[i.name]], np.int64) for i in self._session.get_inputs()}
        tokens = self._session.run(None, inputs)[0][0]
        pooled = tokens[0] if self._first_token_only else tokens.mean(axis=0)
        return np.asarray(pooled / np.linalg.norm(pooled), np.float32)


def load(name: str) -> Model:
    """Load a model from the folder of that name, or from Hugging Face, which is asked only once."""
    with progress.stage("loading the model"):
        find = _in_folder(Path(name)) if Path(name).is_dir() else _on_hub(name)
        pooling, tokenizer = find(_POOLING), find(_TOKENIZER)
        weights = tokenizer and next(filter(None, map(find, _WEIGHTS)), None)
        if not tokenizer or not weights:
            raise CaveError(
                f"{name}: found no {_WEIGHTS[0] if tokenizer else _TOKENIZER}",
                "check the name and the network; the model must be an ONNX export,"
                " such as Xenova/all-MiniLM-L6-v2",
            )
        try:
            return Model(weights, tokenizer, pooling)
        except Exception as error:  # neither library has a narrower base class
            raise CaveError(
                f"{name}: not a usable sentence embedding model: {error}",
                "download it again, or name another",
            ) from error


def _in_folder(folder: Path) -> Callable[[str], Path | None]:
    return lambda file: folder / file if (folder / file).is_file() else None


def _on_hub(name: str) -> Callable[[str], Path | None]:
    from huggingface_hub import hf_hub_download

    def find(file: str, *, offline: bool) -> Path | None:
        try:
            return Path(hf_hub_download(name, file, local_files_only=offline))
        except (OSError, ValueError):
            return None

    downloaded = any(find(file, offline=True) for file in _WEIGHTS)
    return lambda file: find(file, offline=downloaded)


def _digest(files: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
