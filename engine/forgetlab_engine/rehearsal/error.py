"""Error rehearsal (Gray & Wiles 1996).

score = weight * summed squared error + (1 - weight) * previous score
"""

import numpy as np

from forgetlab_engine.arrays import Indices
from forgetlab_engine.rehearsal.scheme import BatchRehearsal, Learner, Memory
from forgetlab_engine.settings import When, setting


class ErrorRehearsal(BatchRehearsal):
    """Hard items are rehearsed. When a new one enters the batch, the best learned leaves."""

    kind = "error"
    label = "Error rehearsal"

    score_weight: float = setting(
        0.3,
        "Weight of newest error",
        "After each new item, every stored item's score moves this share of the way toward its "
        "present summed squared error. The item with the lowest score leaves.",
        applies_when=When(
            "the best learned item leaves", lambda setup: setup.rehearsal.uses_scores
        ),
        gt=0,
        le=1,
    )

    @property
    def uses_scores(self) -> bool:
        return True

    def keep(self, count: int, memory: Memory, random: np.random.Generator) -> Indices:
        best_first = memory.scores[memory.batch].argsort(kind="stable")
        return memory.batch[np.sort(best_first[max(0, len(best_first) - count) :])]

    def review(self, memory: Memory, learner: Learner) -> None:
        batch = memory.batch
        inputs, desired = learner.rows(batch)
        gaps = learner.model.respond(inputs) - desired
        errors, before = np.einsum("ij,ij->i", gaps, gaps), memory.scores[batch]
        averaged = before + self.score_weight * (errors - before)
        memory.scores[batch] = np.where(np.isnan(before), errors, averaged)

    def reason_for_leaving(self) -> str:
        return "it was the best learned"
