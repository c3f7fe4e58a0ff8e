"""Recording that an analysis was run. Its result is not kept: the same run gives it again."""

import hashlib
import json
from collections.abc import Mapping
from typing import NamedTuple

from cave_git.engine import record_types
from cave_git.engine.record_types import GRAPH_RUN
from cave_git.interpret.policy import Policy
from cave_git.interpret.recorder import Recorder
from cave_git.language.sensitivity import UNLABELLED
from cave_git.store.store import Store
from cave_git.text.graph import Row


class Run(NamedTuple):
    algorithm: str
    parameters: Mapping[str, object]
    policy: Policy
    fingerprint: str

    def document(self) -> dict[str, object]:
        return self._asdict() | {"policy": self.policy.document()}


def record(store: Store, run: Run) -> tuple[Row, bool]:
    """The run's claim, and whether it is new. It is as sensitive as the run's ceiling."""
    text = json.dumps(run.document(), ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    value = "`" + text.replace("`", "\\u0060") + "`"
    for earlier in record_types.read(store, GRAPH_RUN):
        if earlier.stands and (earlier.about, earlier.says) == (digest, value):
            return earlier.row, False
    recorder = Recorder(store, max(run.policy.ceiling, UNLABELLED))
    recorder.state(GRAPH_RUN.claim(digest, value))
    return recorder.finish().rows[0], True
