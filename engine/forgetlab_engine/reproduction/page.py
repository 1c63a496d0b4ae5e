"""The report as one HTML page, with its figures inside it."""

import math
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from forgetlab_engine import __version__
from forgetlab_engine.charts.chart import Chart
from forgetlab_engine.experiment.published import paper_named
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.reproduction.claims import Source
from forgetlab_engine.reproduction.findings import Finding
from forgetlab_engine.reproduction.verdicts import RULE, Verdict
from forgetlab_engine.study import Study
from forgetlab_engine.study.statistics import Estimate
from forgetlab_engine.tables.summary import describe_failures
from forgetlab_engine.wording import counted

SIGNATURE = '<meta name="generator" content="Forgetlab">'
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1d2430; background: #fff;
       max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 3rem; border-bottom: 2px solid #1d2430 }
h3 { margin: 2.4rem 0 .3rem }
table { border-collapse: collapse; width: 100%; margin: 1rem 0; font-size: .92rem }
th, td { text-align: left; vertical-align: top; padding: .45rem .6rem;
         border-bottom: 1px solid #e3e6eb }
.claims { table-layout: fixed }
.claims th:first-child { width: 27% }
.claims th:nth-child(3), .claims th:nth-child(4) { width: 21% }
small { display: block; color: #566074 }
figure { margin: 1.5rem auto; max-width: 48rem; break-inside: avoid }
img { width: 100% }
mark { display: inline-block; padding: .1rem .5rem; border-radius: .3rem; font-weight: 600 }
.AGREES { background: #d5ebf8 } .OTHER_SIZE { background: #fdf0c8 }
.NOT_FOUND { background: #f8d3c0 } .NONE { background: #eceef2 }
"""


class Chapter(NamedTuple):
    """One source. Studies and figures, each with its PNG, are by preset."""

    source: Source
    studies: dict[str, Study]
    findings: list[Finding]
    figures: dict[str, list[tuple[Chart, bytes]]]


def write_page(chapters: Sequence[Chapter]) -> str:
    title = "Published claims beside Forgetlab's results"
    return "\n".join(
        [
            f'<!doctype html><html lang="en-GB"><head><meta charset="utf-8">{SIGNATURE}',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title><style>{_STYLE}</style></head><body><h1>{title}</h1>",
            f"<p>Forgetlab {__version__} ran every study below to make this page. The claims are "
            "in our words, and each verdict is computed by one rule.</p>",
            _table(["Source", *map(_badge, Verdict)], map(_tally, chapters)),
            f"<h2>The rule</h2><ul>{''.join(f'<li>{escape(part)}</li>' for part in RULE)}</ul>",
            *map(_chapter, chapters),
            "</body></html>",
        ]
    )


def _tally(chapter: Chapter) -> list[str]:
    counts, paper = Counter(one.verdict for one in chapter.findings), chapter.source.paper
    link = f'<a href="#{escape(paper)}">{escape(paper_named(paper).short)}</a>'
    return [link, *(str(counts[verdict]) for verdict in Verdict)]


def _chapter(chapter: Chapter) -> str:
    source, paper = chapter.source, paper_named(chapter.source.paper)
    runs = source.paper_runs and counted(source.paper_runs, "run")
    means = f" The published values are means of {runs}." if runs else ""
    parts = [
        f'<h2 id="{escape(source.paper)}">{escape(paper.short)}</h2>{_small(paper.source)}',
        f"<p>{escape(source.about)}{means}</p>",
    ]
    for preset, study in chapter.studies.items():
        experiment = study.experiment
        facts = f"Preset {preset}: {counted(experiment.runs, 'run')} each, seed {experiment.seed}."
        parts += [f"<h3>{escape(experiment.name)}</h3>", _small(facts)]
        parts.append(f"<p>{escape(experiment.description)}</p>")
        if study.failures:
            parts.append(f"<p>{escape(describe_failures(study))}</p>")
        if rows := [_row(one) for one in chapter.findings if one.claim.preset == preset]:
            heads = ["Claim", "Published", "Ours (95% interval)", "Difference", "Verdict"]
            parts.append(_table(heads, rows, "claims"))
        parts += [
            f"<figure><b>{escape(chart.title)}</b>"
            f'<img alt="{escape(chart.title)}" '
            f'src="data:image/png;base64,{b64encode(png).decode()}">'
            f"<figcaption>{_small(chart.caption)}</figcaption></figure>"
            for chart, png in chapter.figures[preset]
        ]
    return "\n".join(parts)


def _row(finding: Finding) -> list[str]:
    claim, measure = finding.claim, finding.measure
    published = escape(claim.printed) or _small("" if claim.unjudged else "Direction only")
    if finding.published is not None and finding.matching:
        low, high = (_number(end, measure) for end in finding.matching)
        published = measure.format(finding.published) + _small(f"A match is {low} to {high}")
    difference = ""
    if finding.difference:
        difference = _estimate(finding.difference, measure)
        difference += _small(f"From: {finding.baseline}. Claimed: {claim.expect}.")
    ours = _estimate(finding.ours, measure) + _small(
        f"{measure.label}, {counted(finding.ours.n, 'run')}"
    )
    ours += "".join(_small(f"{one.label}: {one}") for one in finding.shortfalls if not one.is_met)
    verdict = _badge(finding.verdict) + _small(claim.unjudged)
    return [escape(claim.says), published, ours, difference, verdict]


def _estimate(estimate: Estimate, measure: Measure) -> str:
    mean, low, high = (_number(value, measure) for value in estimate[:3])
    return f"<b>{mean}</b>" + ("" if math.isnan(estimate.low) else f" ({low} to {high})")


def _number(value: float, measure: Measure) -> str:
    return measure.format(value).replace("-", "−")


def _badge(verdict: Verdict) -> str:
    return f'<mark class="{verdict.name}">{verdict}</mark>'


def _small(text: str) -> str:
    return f"<small>{escape(text)}</small>" if text else ""


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]], kind: str = "") -> str:
    head = "".join(f"<th>{cell}</th>" for cell in heads)
    body = "\n".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f'<table class="{kind}"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
