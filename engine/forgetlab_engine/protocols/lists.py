"""The curves and measures of protocols that teach whole lists."""

from forgetlab_engine.arrays import Indices
from forgetlab_engine.measures.measure import Measure, mean_or_missing, slugs
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.patterns.pattern_set import HELD_OUT
from forgetlab_engine.protocols.protocol import Readings, Run, Track
from forgetlab_engine.protocols.readings import RETENTION, unseen_accuracy
from forgetlab_engine.protocols.tracks import unseen_tracks, unshared_tracks
from forgetlab_engine.wording import capitalised, named

FIRST_LEARNING = Measure(
    "first_learning",
    "First list correct once taught",
    "The share of the first list that is correct before any other is taught. It tells what was "
    "forgotten from what was never learned.",
    "proportion",
)
RETENTION_ERROR = Measure(
    "retention_error",
    "Largest error on the first list",
    "The largest output error of an item in the first list, as a mean over that list, after the "
    "last list has been taught.",
    "level",
    main=True,
)


def held_out_by_list(patterns: PatternSet) -> list[Indices]:
    """For each list, the held-out items whose group has its name. They are its test."""
    held_out = patterns.in_list(HELD_OUT)
    return [held_out[patterns.in_group(name)[held_out]] for name in patterns.list_names]


def list_noun(patterns: PatternSet) -> str:
    return "task" if any(map(len, held_out_by_list(patterns))) else patterns.list_noun


def list_tracks(patterns: PatternSet) -> tuple[Track, ...]:
    """One for each list, in order, and then any others."""
    names, noun = patterns.list_names, list_noun(patterns)
    roles = ["old", "new"] if len(names) == 2 else [f"list{n}" for n in range(len(names))]
    tracks = []
    for number, ((name, slug), test) in enumerate(
        zip(slugs(names).items(), held_out_by_list(patterns), strict=True)
    ):
        label = capitalised(named(noun, name)) + ", held out" * bool(len(test))
        items = test if len(test) else patterns.in_list(number)
        tracks.append(Track(slug, label, items, roles[number]))
    unseen = unseen_tracks(patterns) if _has_untied_items(patterns) else []
    return *tracks, *unseen, *unshared_tracks(patterns)


def list_accuracies(run: Run) -> list[float]:
    correct, lists = run.scores().correct, len(run.patterns.list_names)
    return [mean_or_missing(correct[track.items]) for track in run.plan.tracks[:lists]]


def generalisation(run: Run, name: str, when: str) -> Readings:
    return unseen_accuracy(run, name, when) if _has_untied_items(run.patterns) else {}


def retention(run: Run, first: int, *, main: bool) -> Readings:
    """How the list that was taught `first` stands now."""
    patterns, scores, tested = run.patterns, run.scores(), run.plan.tracks[first].items
    readings = {
        RETENTION._replace(main=main): mean_or_missing(scores.correct[tested]),
        RETENTION_ERROR._replace(main=main): mean_or_missing(scores.error[tested]),
    }
    taught = patterns.in_list(first)
    groups = (group for group in patterns.group_names if group not in patterns.list_names)
    for group, slug in slugs(groups).items():
        measure = Measure(
            f"retention_{slug}",
            f"First list, {group}",
            f"The share of the first list's {group} items that are correct at the end.",
            "proportion",
            named_by_user=True,
        )
        members = taught[patterns.in_group(group)[taught]]
        readings[measure] = mean_or_missing(scores.correct[members])
    return readings


def accuracy_of_lists(run: Run, lists: range, ending: str, when: str) -> Readings:
    """Their measures are named after them, with this ending."""
    readings, accuracies = {}, list_accuracies(run)
    for number in lists:
        called = named("list", run.patterns.list_names[number])
        measure = Measure(
            f"{run.plan.tracks[number].name}_{ending}",
            f"{capitalised(called)} correct{when and f' {when}'}",
            f"The share of {called} that is correct {when or 'at the end'}.",
            "proportion",
            named_by_user=True,
        )
        readings[measure] = accuracies[number]
    return readings


def _has_untied_items(patterns: PatternSet) -> bool:
    return len(patterns.in_list(HELD_OUT)) > sum(map(len, held_out_by_list(patterns)))
