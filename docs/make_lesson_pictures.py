"""Draws the pictures in the built-in lessons."""

from itertools import product

from matplotlib.figure import Figure

from forgetlab_engine.charts.palette import LIGHT
from forgetlab_resources import FOLDER

INK, MUTED, OLD, NEW = (LIGHT[role] for role in ("ink", "muted", "old", "new"))


def network(axes):
    layers = [
        [(x, 2.5 + (n - 1) / 2 - y) for y in range(n)] for x, n in ((2.4, 3), (5, 4), (7.6, 3))
    ]
    for start, end in [*product(*layers[:2]), *product(*layers[1:])]:
        axes.plot(*zip(start, end, strict=True), color=MUTED, lw=0.8, alpha=0.6)
    for layer, on in zip(layers, ([0], [0, 2], [0]), strict=True):
        colors = [OLD if unit in on else "white" for unit in range(len(layer))]
        axes.scatter(*zip(*layer, strict=True), 220, colors, edgecolors=INK, zorder=3)
    for row, pair in enumerate([("France", "Paris"), ("Spain", "Madrid"), ("Japan", "Tokyo")]):
        say(axes, 1.9, 3.5 - row, pair[0], ha="right")
        say(axes, 8.1, 3.5 - row, pair[1], ha="left")
    for x, name in (2.4, "input"), (5, "hidden"), (7.6, "output"):
        say(axes, x, 0.25, name, color=MUTED)


def lists(axes):
    for y, name, partner, color in (3.2, "A-B", "regal", OLD), (1.4, "A-C", "noisy", NEW):
        say(axes, 1.2, y, f"List {name}", color=MUTED)
        box(axes, 4, y, "dax", MUTED)
        arrow(axes, (5.1, y), (6.7, y))
        box(axes, 8, y, partner, color)


def sharpening(axes):
    before = [0.5, 0.7, 0.4, 0.55, 0.3, 0.65]
    after = [0.9 if level > 0.6 else level / 3 for level in before]
    for left, levels, name in (0.7, before, "plain"), (6.3, after, "sharpened"):
        colors = [OLD if level > 0.6 else MUTED for level in levels]
        axes.bar(
            [left + 0.6 * n for n in range(6)], [3.4 * h for h in levels], 0.45, 1, color=colors
        )
        say(axes, left + 1.5, 0.45, name)
    arrow(axes, (4.4, 2.2), (5.6, 2.2))


def batch(axes):
    box(axes, 5, 2.8, "mint  hint\npint  lint", OLD)
    box(axes, 1, 2.8, "tint", NEW)
    box(axes, 9.1, 2.8, " ? ", MUTED)
    arrow(axes, (1.9, 2.8), (3.3, 2.8))
    arrow(axes, (6.7, 2.8), (8.3, 2.8))
    for x, name in (1, "arrives"), (5, "rehearsed"), (9.1, "leaves"):
        say(axes, x, 1.1, name, color=MUTED)


def two_memories(axes):
    box(axes, 2.2, 1.7, "fast\nstore", NEW)
    box(axes, 8, 1.7, "slow\nnetwork", OLD)
    say(axes, 2.2, 4.1, "events, by day")
    arrow(axes, (2.2, 3.7), (2.2, 2.7))
    arrow(axes, (3.4, 1.7), (6.5, 1.7))
    say(axes, 4.9, 2.5, "replay,\nby night")
    say(axes, 2.2, 0.35, "hippocampus", color=MUTED)
    say(axes, 8, 0.35, "cortex", color=MUTED)


def say(axes, x, y, text, **style):
    axes.text(x, y, text, **{"ha": "center", "va": "center", "color": INK, "size": 10} | style)


def box(axes, x, y, text, color):
    say(axes, x, y, text, bbox={"boxstyle": "round,pad=0.5", "fc": "white", "ec": color, "lw": 2})


def arrow(axes, start, end):
    axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": MUTED})


if __name__ == "__main__":
    for draw in network, lists, sharpening, batch, two_memories:
        figure = Figure((3.2, 1.5), dpi=200)
        draw(axes := figure.add_axes((0, 0, 1, 1), xlim=(0, 10), ylim=(-0.1, 4.6)))
        axes.axis("off")
        figure.savefig(FOLDER / "lessons" / f"{draw.__name__.replace('_', '-')}.png")
