"""A study described in a paragraph, for a paper's methods section."""

from forgetlab_engine.experiment import Experiment, Variant
from forgetlab_engine.experiment.variants import (
    SECTIONS,
    applies,
    describe_value,
    label_of,
    setting_keys,
    value_of,
)
from forgetlab_engine.experiment.varied_patterns import FILES
from forgetlab_engine.simulation import Setup
from forgetlab_engine.study import Study
from forgetlab_engine.study.entries import describe_runs, leading_measures
from forgetlab_engine.study.provenance import Versions
from forgetlab_engine.study.statistics import HOW_INTERVALS_ARE_MADE
from forgetlab_engine.tables.phrases import listed, phrase, references_in, value_text, wording
from forgetlab_engine.tables.summary import describe_costs, describe_counts, describe_failures
from forgetlab_engine.wording import counted, uncapitalised


def describe_settings(experiment: Experiment) -> list[str]:
    variants, setup, sentences = experiment.variants, experiment.variants[0].setup, []
    own_keys = _differing_keys(experiment)
    for section in SECTIONS:
        keys = [key for key in _keys_in_effect(setup) if key.startswith(f"{section}.")]
        if shared := [key for key in keys if key not in (*own_keys, *experiment.sweep)]:
            opening, rest = wording()["openings"][section], shared[shared[0] == keys[0] :]
            words = listed(phrase(setup, key) for key in rest)
            if shared[0] == keys[0]:
                sentences.append(
                    f"{opening} {phrase(setup, keys[0])}{words and f', with {words}'}."
                )
            elif words:
                sentences.append(f"All conditions used {words}.")
    firsts = [one for one, *_ in experiment.by_condition().values()]
    phrases = [{key: phrase(one.setup, key) for key in _own(one, own_keys)} for one in firsts]
    by_key = {key: [own[key] for own in phrases if key in own] for key in own_keys}
    common = {key: all_[0] for key, all_ in by_key.items() if all_[1:] and len(set(all_)) == 1}
    for one, own in zip(firsts, phrases, strict=True) if firsts[1:] else ():
        words = listed(own[key] for key in own if key not in common)
        sentences.append(f"The condition “{one.label}” used {words or 'nothing further'}.")
    if words := listed(common.values()):
        sentences.append(f"Wherever they applied, the conditions also used {words}.")
    for key in experiment.sweep:
        values = dict.fromkeys(value_text(one.setup, key) for one in variants)
        sentences.append(f"{label_of(setup, key)} took the values {listed(values)}.")
    for its in experiment.by_condition().values():
        for key in (key for key in its[0].swept if key not in experiment.sweep):
            values = dict.fromkeys(value_text(one.setup, key) for one in its)
            sentences.append(
                f"In “{its[0].label}”, {uncapitalised(label_of(its[0].setup, key))} took the "
                f"values {listed(values)}."
            )
    sentences += experiment.notes
    for act in experiment.interventions:
        given = act.model_dump(mode="json", exclude_defaults=True)
        parts = [f"{key} {describe_value(value)}" for key, value in given.items()]
        sentences.append(f"Every run had an intervention ({'; '.join(parts)}).")
    return sentences


def describe_watched(experiment: Experiment, run: int) -> str:
    """What is needed to see this run again."""
    keys = {
        one.condition: experiment.overrides(one.condition) | {"label": one.label}
        for one in experiment.watched()
    }
    conditions = keys if experiment.conditions else {}
    watched = experiment.changed(
        {"conditions": conditions, "sweep": {}, "watch": {}, "figures": []}
    )
    return " ".join([f"Seed {experiment.seed}, run {run}.", *describe_settings(watched)])


def methods_paragraph(study: Study) -> str:
    experiment, variants = study.experiment, study.experiment.variants
    sentences = [describe_versions(study), *describe_settings(experiment)]
    runs = describe_runs(len(study.runs(n)) + study.failed(n) for n in range(len(variants)))
    each = " at each point of the sweep" if experiment.sweep else ""
    if experiment.swept_keys != list(experiment.sweep):
        each = " at each point of its sweep, if it had one"
    drawn = "" if any(one.setup.patterns.from_user for one in variants) else "patterns and "
    sentences.append(
        f"Each condition had {runs}{each}, from seed {experiment.seed}. Runs of the same number "
        f"drew their {drawn}initial weights from the same random streams in every condition, "
        "so differences between conditions are paired."
    )
    sentences += [*describe_costs(study), *describe_counts(study, leading_measures(study))]
    sentences += describe_failures(study).splitlines() if study.failures else []
    sentences.append(HOW_INTERVALS_ARE_MADE)
    if any(measure.cap is not None for measure in study.measures().values()):
        sentences.append("A count that reached its cap entered the mean at the cap.")
    text = " ".join(sentences)
    return "\n".join([text, *["", "References"] * bool(references_in(text)), *references_in(text)])


def _keys_in_effect(setup: Setup) -> list[str]:
    kinds = [f"{section}.kind" for section in SECTIONS if value_of(setup, f"{section}.kind")]
    return [*kinds, *(key for key in setting_keys(setup) if applies(setup, key))]


def _differing_keys(experiment: Experiment) -> list[str]:
    """Also the settings that only some conditions' kinds have."""
    every = [
        {key: value_of(one.setup, key) for key in _keys_in_effect(one.setup)}
        for one in experiment.variants
    ]
    for values, one in zip(every, experiment.variants, strict=True):
        values["patterns.kind"] = one.setup.patterns.kind, one.setup.patterns.digest
    keys = dict.fromkeys(key for values in every for key in values)
    return [
        key
        for key in keys
        if key not in experiment.sweep and any(one.get(key) != every[0].get(key) for one in every)
    ]


def _own(variant: Variant, differing: list[str]) -> list[str]:
    swept = {"patterns.kind" if key == FILES else key for key in variant.swept}
    return [key for key in _keys_in_effect(variant.setup) if key in differing and key not in swept]


def describe_versions(study: Study) -> str:
    counts: dict[Versions, int] = {}
    for versions, _, runs in study.made_by():
        counts[versions] = counts.get(versions, 0) + len(runs)
    if len(counts) < 2:
        return f"Simulations were run in {next(iter(counts), Versions(study.version)).describe()}."
    shares = [f"{one.describe()} ({counted(count, 'run')})" for one, count in counts.items()]
    return f"Simulations were run in {' and in '.join(shares)}."
