"""A study in plain text."""

import math
from collections.abc import Sequence
from itertools import product

from forgetlab_engine.experiment import Experiment, Variant
from forgetlab_engine.experiment.variants import REGISTRIES, applies, describe_value
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.protocols.readings import PSEUDO_ITEMS, STORED_INPUTS, STORED_ITEMS
from forgetlab_engine.study import Failure, Study
from forgetlab_engine.study.cells import cell_of, describe_shortfalls
from forgetlab_engine.study.entries import entries_of, leading_measures
from forgetlab_engine.study.figure_faults import figure_faults
from forgetlab_engine.study.shortfalls import counts

_MOST_ROWS = 80
_MOST_FAILURES = 5
COLUMNS = ("Mean", "95% interval", "Median", "n", "Published", "Not learned", "At cap")
_HEADS = tuple(map(str.lower, COLUMNS))


def summary_cells(
    study: Study, variant: int, measure: Measure, published: dict[str, float]
) -> tuple[str, ...]:
    """One variant's mean and what stands behind it, as text for each of COLUMNS."""
    mean, low, high, n = study.estimate(variant, measure.name)
    of_variant, paper = study.measure(variant, measure.name) or measure, published.get(measure.name)
    not_learned, capped, failed = counts(study, variant, of_variant)
    return (
        measure.format(mean),
        "" if math.isnan(low) else f"{measure.format(low)} to {measure.format(high)}",
        measure.format(study.median(variant, of_variant.name))
        if of_variant.is_capped_count
        else "",
        f"{n:,} of {len(study.runs(variant)) + failed:,}" if failed else f"{n:,}",
        "" if paper is None else measure.format(paper),
        f"{not_learned:,}" if not_learned else "",
        "" if not capped else f"{capped:,}" if isinstance(capped, int) else f"{capped:.0%}",
    )


def describe_study(study: Study) -> str:
    """A table of the leading measures, with the published values beside ours."""
    experiment, measures = study.experiment, leading_measures(study)
    variants = range(len(experiment.variants))
    published = [study.published(variant) for variant in variants]
    shown = measures[: max(1, _MOST_ROWS // len(variants))]
    rows: list[tuple[str, ...]] = []
    for measure in shown:
        rows += [(), (f"{measure.label} ({measure.name})", *_HEADS)]
        for variant in variants[:_MOST_ROWS]:
            cells = summary_cells(study, variant, measure, published[variant])
            rows.append((f"  {_short_name(experiment.variants[variant])}", *cells))
    body = [row for row in rows if row and row[1:] != _HEADS]
    used = [0, *(n for n in range(1, len(_HEADS) + 1) if any(row[n] for row in body))]
    rows = [tuple(row[n] for n in used) if row else () for row in rows]
    widths = [max(map(len, column)) for column in zip(*filter(None, rows), strict=True)]
    lines = [
        f"{experiment.name}: {study.finished:,} of {study.total:,} runs, seed {experiment.seed}"
    ]
    for row in rows:
        padded = [cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=False)]
        lines.append("  ".join([row[0].ljust(widths[0]), *padded]).rstrip() if row else "")
    notes = [
        *experiment.notes,
        *_suited(experiment),
        *describe_costs(study),
        *describe_counts(study, shown),
    ] + [
        f"Figure '{figure.name}': {fault}"
        for figure in experiment.figures
        for fault in figure_faults(study, figure)
    ]
    if len(shown) < len(measures) or len(variants) > _MOST_ROWS:
        notes.append("This is the start of the summary; summary.csv holds all of it.")
    return "\n".join([*lines, *[""] * bool(notes), *notes])


def _short_name(variant: Variant) -> str:
    swept = [f"{key.partition('.')[2]}={describe_value(to)}" for key, to in variant.swept.items()]
    return " ".join([variant.condition, *swept])


def _suited(experiment: Experiment) -> list[str]:
    """The settings that were left out, and do not have their declared defaults."""
    found: dict[str, list[str]] = {}
    for variant, section in product(experiment.variants, REGISTRIES):
        part = getattr(variant.setup, section)
        inherited = set(part.suited_once) - getattr(experiment, section).model_fields_set
        for name, value in part:
            is_left_out = name not in part.model_fields_set or (
                name in inherited and f"{section}.{name}" not in experiment.varied_keys
            )
            is_suited = is_left_out and value != type(part).model_fields[name].default
            if is_suited and applies(variant.setup, f"{section}.{name}"):
                found.setdefault(f"{section}.{name}", []).append(describe_value(value))
    chosen = [f"{key} = {' or '.join(dict.fromkeys(values))}" for key, values in found.items()]
    return [f"Left out, and so chosen to suit: {'; '.join(chosen)}."] * bool(chosen)


def describe_costs(study: Study) -> list[str]:
    """What each scheme that remembers inputs beyond its batch holds, on average."""
    sentences = []
    for number, variant in enumerate(study.experiment.variants[:_MOST_ROWS]):
        items, inputs, pseudo = (
            study.estimate(number, one.name).mean
            for one in (STORED_ITEMS, STORED_INPUTS, PSEUDO_ITEMS)
        )
        if inputs > 0:
            sentences.append(
                f"“{variant.title}” stored {items:,.0f} items, remembered {inputs:,.0f} further "
                f"inputs without their targets, and held up to {pseudo:,.0f} pseudo-items."
            )
    return sentences


def describe_counts(study: Study, measures: Sequence[Measure]) -> list[str]:
    """For each thing that went wrong behind these measures, every condition's own count."""
    cells = [cell_of(entry, measure.name) for measure in measures for entry in entries_of(study)]
    return describe_shortfalls(cells)


def describe_failures(study: Study) -> str:
    """Each cause once, with the first run that it struck."""
    causes: dict[str, list[Failure]] = {}
    for failure in study.failures:
        causes.setdefault(failure.message, []).append(failure)
    lines = [f"{len(study.failures):,} of {study.total:,} runs failed."]
    for first, *others in list(causes.values())[:_MOST_FAILURES]:
        more = f" The same happened in {len(others):,} more." if others else ""
        lines.append(study.describe_failure(first) + more)
    if len(causes) > _MOST_FAILURES:
        lines.append(f"There are {len(causes) - _MOST_FAILURES:,} further messages.")
    return "\n".join(lines)
