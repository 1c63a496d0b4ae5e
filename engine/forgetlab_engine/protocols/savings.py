"""How much faster items are learned again than from scratch."""

from collections.abc import Sequence

import numpy as np

from forgetlab_engine.measures.measure import Measure, savings
from forgetlab_engine.protocols.phases import Phase
from forgetlab_engine.protocols.protocol import Outcome, Readings, Run

SAVINGS = Measure(
    "savings",
    "Savings",
    "The share of the effort that earlier learning saves: 1 - relearning cycles / the cycles that "
    "this network would have needed from its initial weights. Below 0, relearning was the slower.",
    "ratio",
    capped_by="savings_capped",
)
SAVINGS_CAPPED = Measure(
    "savings_capped",
    "Savings rests on a capped count",
    "Runs in which either of the two counts behind the savings hit its cap.",
    "flag",
)


def relearning_readings(
    run: Run, probes: Sequence[Phase], outcomes: Sequence[Outcome], what: str, *, main: bool = True
) -> Readings:
    """`outcomes` say how relearning went in each of `probes`, whose items `what` names."""
    firsts = [run.try_phase(probe, untrained=True) for probe in probes]
    cycles = float(np.mean([outcome.epochs for outcome in outcomes]))
    from_scratch = float(np.mean([first.epochs for first in firsts]))
    cap = probes[0].limit
    relearning = Measure(
        "relearn_cycles",
        "Cycles to relearn",
        f"Presentations of {what} until every output is within the criterion again, cut off at "
        f"{cap:,}.",
        "count",
        main=main,
        cap=cap,
        capped_by="relearn_capped",
    )
    capped = Measure(
        "relearn_capped",
        "Relearning hit its cap",
        f"Runs in which a probed item was not relearned within {cap:,} cycles.",
        "flag",
    )
    untrained = Measure(
        "untrained_cycles",
        "Cycles to learn from scratch",
        f"Cycles to learn {what} from this network's initial weights.",
        "count",
        cap=cap,
    )
    return {
        relearning: cycles,
        capped: any(outcome.capped for outcome in outcomes),
        untrained: from_scratch,
        SAVINGS: savings(cycles, from_scratch),
        SAVINGS_CAPPED: any(outcome.capped for outcome in [*outcomes, *firsts]),
    }
