"""Measures that several protocols take."""

from collections.abc import Sequence

import numpy as np

from forgetlab_engine.arrays import Indices, spread_sample
from forgetlab_engine.measures.measure import Measure, mean_or_missing, savings
from forgetlab_engine.measures.overlap import OVERLAP, SIMILARITY, mean_overlap, mean_similarity
from forgetlab_engine.patterns.pattern_set import HELD_OUT
from forgetlab_engine.protocols.phases import Phase
from forgetlab_engine.protocols.protocol import Outcome, Readings, Run
from forgetlab_engine.wording import plural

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
RETENTION = Measure(
    "retention",
    "First list still correct",
    "The share of the first list that is correct after the last other list has been taught.",
    "proportion",
    main=True,
)
STORED_ITEMS = Measure(
    "stored_items",
    "Real items stored",
    "The items that the rehearsal scheme holds at the end, with their true targets.",
    "count",
)
STORED_INPUTS = Measure(
    "stored_inputs",
    "Further inputs stored",
    "The inputs that the rehearsal scheme remembers at the end, without their targets.",
    "count",
)
PSEUDO_ITEMS = Measure(
    "pseudo_items",
    "Temporary pseudo-items",
    "The most pseudo-items held at once. The model makes them itself before each new item, and "
    "they are dropped once that has been taught. Rehearsing them takes more updates.",
    "count",
)
REGULARISED = Measure(
    "regularised",
    "Exceptions regularised",
    "The share of the exceptions taught that wrongly get the rule's answer at the end, such as "
    "“goed”. The rule is read off the largest group of items.",
    "proportion",
    main=True,
)
_MOST_CODES_COMPARED = 1000


def training_effort(
    prefix: str, what: str, phase: Phase, outcome: Outcome, *, named_by_user: bool = False
) -> Readings:
    """How long a phase took, and whether it hit its cap. `what` names its items."""
    unit = plural(phase.unit)
    length = Measure(
        f"{prefix}_{unit}",
        f"{unit.capitalize()} to learn {what}",
        f"The {unit} of training on {what}, up to the cap of {phase.limit:,}.",
        "count",
        cap=phase.limit,
        capped_by="" if phase.criterion is None else f"{prefix}_capped",
        named_by_user=named_by_user,
    )
    capped = Measure(
        f"{prefix}_capped",
        f"Never learned {what}",
        f"Runs that were still short of the criterion on {what} after {phase.limit:,} {unit}.",
        "flag",
        premise=not phase.by_hand,
        named_by_user=named_by_user,
    )
    return {length: outcome.epochs} | ({} if phase.criterion is None else {capped: outcome.capped})


def code_overlap(run: Run, items: Indices, *, main: bool = True) -> Readings:
    codes = run.codes(items[spread_sample(len(items), _MOST_CODES_COMPARED)])
    return {OVERLAP._replace(main=main): mean_overlap(codes), SIMILARITY: mean_similarity(codes)}


def unseen_accuracy(run: Run, name: str, when: str) -> Readings:
    """Generalisation, for patterns that hold some items out."""
    unseen = run.patterns.in_list(HELD_OUT)
    definition = f"The share of the items never taught that are correct {when}."
    measure = Measure(name, f"Unseen items correct {when}", definition, "proportion", main=True)
    return {measure: mean_or_missing(run.scores().correct[unseen])} if len(unseen) else {}


def regularisation(run: Run) -> Readings:
    """For patterns whose items mostly follow a rule."""
    patterns = run.patterns
    items = np.intersect1d(list(patterns.rule_answers), run.memory.seen).astype(np.int64)
    if not len(items):
        # All runs must have the same measures, and a generator's next draw may show its rule.
        return {} if patterns.rule_group is None else {REGULARISED: np.nan}
    said = np.array(patterns.answers(run.learner.model.respond(run.learner.inputs[items]), items))
    right = patterns.answers(patterns.targets[items], items)
    by_rule = [patterns.rule_answers[item] for item in items]
    return {REGULARISED: mean_or_missing((said == by_rule) & (said != right))}


def storage_costs(run: Run) -> Readings:
    return {
        STORED_ITEMS: len(run.memory.batch),
        STORED_INPUTS: run.memory.stored_inputs,
        PSEUDO_ITEMS: run.memory.pseudo_items,
    }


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
