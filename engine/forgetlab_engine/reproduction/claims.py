"""What each source claims, read from resources/claims. One file holds one source."""

import re
import tomllib
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from forgetlab_engine.errors import ForgetlabError, SettingError, suggest
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.settings import Settings, flatten
from forgetlab_resources import FOLDER, presets

Direction: TypeAlias = Literal["higher", "lower", "no higher", "no lower"]


class Quantity(Settings):
    """One number from each run of one variant. What is left out is taken from the claim.

    `at` gives the swept settings. With a `track`, the number is that curve's share correct at the
    first recorded step of `phase` that is not before `step`.
    """

    condition: str = ""
    at: dict[str, Any] | None = None
    measure: str = ""
    track: str = ""
    phase: str = ""
    step: int = 0


class Claim(Quantity):
    """A claim about one reading, in our words.

    It should be as `expect` says beside each of `against`, or beside `level`. `minus` makes it a
    difference, and `along` the slope of `measure` on another measure over all variants. A published
    value is judged too, unless `sized` is off. `printed` quotes a bound given in place of a value,
    `tolerance` is for values read from a plot, and `unjudged` says why there is no verdict.
    """

    says: str
    preset: str
    expect: Direction | None = None
    against: tuple[Quantity, ...] = ()
    level: float | None = None
    minus: Quantity | None = None
    along: str = ""
    sized: bool = True
    printed: str = ""
    tolerance: PositiveFloat | None = None
    unjudged: str = ""

    @model_validator(mode="after")
    def _direction_has_a_baseline(self) -> Self:
        if bool(self.against) + (self.level is not None) != bool(self.expect):
            raise SettingError("expect", "goes with either `against` or `level`.")
        return self


class StudyChoice(Settings):
    """How the report runs a preset. It shows the preset's figures."""

    runs: PositiveInt
    settings: dict[str, Any] = Field(default_factory=dict)


class Source(Settings):
    """`paper` names the published values, and `paper_runs` is how many runs they are means of.

    Without it, a value with no tolerance must lie within the 95% interval of our mean.
    """

    paper: str
    paper_runs: PositiveInt | None = None
    about: str = ""
    studies: dict[str, StudyChoice]
    claims: tuple[Claim, ...]

    @model_validator(mode="after")
    def _claims_have_studies(self) -> Self:
        for claim in self.claims:
            if claim.preset not in self.studies:
                advice = suggest(claim.preset, self.studies)
                raise SettingError("claims.preset", f"'{claim.preset}' is not in studies. {advice}")
        return self

    def experiments(
        self, seed: int | None = None, runs: int | None = None
    ) -> dict[str, Experiment]:
        """By preset. `seed` and `runs` replace those of every study."""
        seeded = {} if seed is None else {"seed": seed}
        return {
            preset: load_experiment(presets()[preset]).changed(
                {
                    **flatten(choice.settings),
                    **seeded,
                    "runs": choice.runs if runs is None else runs,
                }
            )
            for preset, choice in self.studies.items()
        }


def load_source(path: Path) -> Source:
    try:
        return Source.parse(tomllib.loads(path.read_text(encoding="utf-8")))
    except (ForgetlabError, tomllib.TOMLDecodeError) as error:
        raise ForgetlabError(f"{path}: {error}") from None


def load_sources() -> list[Source]:
    """In order of year, with our own work, which has none in its name, last."""
    paths = {path.stem: path for path in (FOLDER / "claims").glob("*.toml")}
    names = sorted(paths, key=lambda name: (re.findall(r"\d{4}", name) or ["later"], name))
    return [load_source(paths[name]) for name in names]
