"""A sentence embedding model that the user names. It is run here: no text leaves the machine."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from cave_git import progress
from cave_git.errors import CaveError

Vector: TypeAlias = NDArray[np.float32]

_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_TOKENIZER_CONFIG = "tokenizer_config.json"

#: Where a model says how many tokens it reads of a text. The first that does is right.
_LENGTHS = {"sentence_bert_config.json": "max_seq_length", _TOKENIZER_CONFIG: "model_max_length"}
_NO_LENGTH = 10**9  # a tokenizer that has no limit states a larger number
_TOKENS = 512  # that are read if the model says nothing

#: How the vectors of a text's tokens become one, by the names of sentence-transformers.
_POOLS: dict[str, Callable[[Vector], Vector]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=0) / len(tokens) ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, 0, np.arange(1, len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1],
}
_OLDER_NAMES = {
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "weightedmean_tokens": "weightedmean",
}


class Model:
    def __init__(self, weights: Path, tokenizer: Path, find: Callable[[str], Path | None]) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it reads this as it loads
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers run one text on each core
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._pooling = _pooling(_settings(find(_POOLING)))
        specification = Tokenizer.from_file(tokenizer)
        specification.padding = None
        own = specification.truncation.max_length if specification.truncation else _TOKENS
        length = _stated_length(find) or own
        specification.truncation = Truncation(max_length=length)
        self._tokenizer = specification.compile()
        self.size = len(self.embed("word"))
        self.digest = _digest([weights, tokenizer], f"{length} {self._pooling}")

    def embed(self, text: str) -> Vector:
        """A text's unit vector. A search never batches, as that could change the last bits."""
        return self.embed_batch([text])[0]

    def embed_batch(self, texts: Sequence[str]) -> list[Vector]:
        """The unit vectors of some texts. Those with equally many tokens are run together."""
        encodings = [self._tokenizer.encode(t.encode(errors="replace").decode()) for t in texts]
        by_length = defaultdict(list)
        for place, encoding in enumerate(encodings):
            by_length[len(encoding.ids)].append(place)
        vectors: dict[int, Vector] = {}
        for places in by_length.values():
            offered = {
                "input_ids": [encodings[place].ids for place in places],
                "attention_mask": [encodings[place].attention_mask for place in places],
                "token_type_ids": [encodings[place].type_ids for place in places],
            }
            names = [wanted.name for wanted in self._session.get_inputs()]
            inputs = {name: np.array(offered[name], np.int64) for name in names}
            outputs = self._session.run(None, inputs)[0]
            vectors.update(zip(places, map(self._pooled, outputs), strict=True))
        return [vectors[place] for place in range(len(texts))]

    def _pooled(self, tokens: Vector) -> Vector:
        pooled = np.concatenate([_POOLS[mode](tokens) for mode in self._pooling])
        return np.asarray(pooled / np.linalg.norm(pooled), np.float32)


def load(name: str) -> Model:
    """Load a model from the folder of that name, or from Hugging Face, which is asked only once."""
    with progress.stage("loading the model"):
        find = _in_folder(Path(name)) if Path(name).is_dir() else _on_hub(name)
        tokenizer = find(_TOKENIZER)
        weights = tokenizer and next(filter(None, map(find, _WEIGHTS)), None)
        if not tokenizer or not weights:
            raise CaveError(
                f"{name}: found no {_WEIGHTS[0] if tokenizer else _TOKENIZER}",
                "check the name and the network; the model must be an ONNX export,"
                " such as Xenova/all-MiniLM-L6-v2",
            )
        try:
            return Model(weights, tokenizer, find)
        except Exception as error:  # neither library has a narrower base class
            raise CaveError(
                f"{name}: not a usable sentence embedding model: {error}",
                "download it again, or name another",
            ) from error


def _settings(path: Path | None) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path else {}


def _stated_length(find: Callable[[str], Path | None]) -> int | None:
    stated = [_settings(find(file)).get(key) for file, key in _LENGTHS.items()]
    return next((int(length) for length in stated if length and length < _NO_LENGTH), None)


def _pooling(settings: dict[str, Any]) -> list[str]:
    """Read `pooling_mode`, which is a name or several, or else the older flag for each mode."""
    flags = (key for key, on in settings.items() if on and key.startswith("pooling_mode_"))
    older = (flag.removeprefix("pooling_mode_") for flag in flags)
    stated = settings.get("pooling_mode") or [_OLDER_NAMES.get(name, name) for name in older]
    modes = [stated] if isinstance(stated, str) else stated or ["mean"]
    if unknown := set(modes) - _POOLS.keys():
        raise ValueError(f"the pooling mode {min(unknown)} is not one of: {', '.join(_POOLS)}")
    return modes


def _in_folder(folder: Path) -> Callable[[str], Path | None]:
    return lambda file: folder / file if (folder / file).is_file() else None


def _on_hub(name: str) -> Callable[[str], Path | None]:
    from huggingface_hub import hf_hub_download

    def find(file: str, *, offline: bool) -> Path | None:
        try:
            return Path(hf_hub_download(name, file, local_files_only=offline))
        except (OSError, ValueError):
            return None

    # The tokenizer's settings are fetched last, so with them the download is whole.
    has_weights = any(find(file, offline=True) for file in _WEIGHTS)
    downloaded = has_weights and find(_TOKENIZER_CONFIG, offline=True) is not None
    return lambda file: find(file, offline=downloaded)


def _digest(files: list[Path], settings: str) -> str:
    digest = hashlib.sha256(settings.encode())
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
