"""The settings of learning that needs a gradient of its own."""

from typing import Any, Literal

from pydantic import field_validator

from forgetlab_engine import limits
from forgetlab_engine.errors import SettingError, suggest
from forgetlab_engine.models.network.settings import NetworkSettings
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.settings import When, setting

# Each method's label by its name. Registering a method adds to it.
METHOD_LABELS = {"none": "None"}
_LARGE_LIST = 1000


class BatchSettings(NetworkSettings):
    takes_task_numbers = True

    batch_size: int = setting(
        1,
        "Mini-batch",
        "How many patterns share one update, which follows their mean gradient. An epoch's last "
        "batch has what is left.",
        ge=1,
        le=limits.MAX_PATTERNS,
    )
    optimiser: Literal["sgd", "adam"] = setting(
        "sgd",
        "Optimiser",
        "Gradient descent moves each weight by the rate times its gradient, with momentum. Adam "
        "divides each weight's mean gradient by its usual size, so it needs a lower rate.",
        choices={"sgd": "Gradient descent", "adam": "Adam"},
    )
    weight_decay: float = setting(
        0.0, "Weight decay", "This share of each weight is added to its gradient.", ge=0, le=1e3
    )
    penalty: Literal["none", "ewc", "si"] = setting(
        "none",
        "Weight penalty",
        "Hold the weights that mattered to earlier tasks near their values. Elastic weight "
        "consolidation (EWC), here in its online form, judges that by Fisher information, and "
        "synaptic intelligence (SI) by how much each weight lowered the loss.",
        choices={"none": "None", "ewc": "Online EWC", "si": "Synaptic intelligence"},
    )
    penalty_strength: float = setting(
        1.0,
        "Penalty strength",
        "EWC's lambda, or SI's c. Too strong a penalty stops new learning. The best value depends "
        "on the task, so sweep it in powers of ten, from 0.001 up.",
        applies_when=When("there is a weight penalty", lambda setup: setup.model.penalty != "none"),
        ge=0,
        le=1e9,
    )
    method: str = setting(
        "none",
        "Method for old tasks",
        "Replay trains on stored examples beside each batch. A-GEM uses them only to keep a step "
        "from raising their loss. Learning without forgetting (LwF) stores none, and holds the "
        "network to its earlier answers to the new inputs.",
        choices=METHOD_LABELS,
    )
    stored_per_class: int = setting(
        100,
        "Examples stored a class",
        "As each task ends, so many of its examples are stored for each different target.",
        applies_when=When(
            "the method stores examples", lambda setup: setup.model.stores_examples()
        ),
        ge=1,
        le=limits.MAX_PATTERNS,
    )

    @field_validator("method")
    @classmethod
    def _registered(cls, name: str) -> str:
        if name not in METHOD_LABELS:
            raise SettingError(
                "method", f"there is no method '{name}'. {suggest(name, METHOD_LABELS)}"
            )
        return name

    @property
    def needs_gradient(self) -> bool:
        """The fused kernel never has one."""
        plain = 1, "sgd", 0, "none", "none"
        return (
            self.batch_size,
            self.optimiser,
            self.weight_decay,
            self.penalty,
            self.method,
        ) != plain

    @property
    def uses_momentum(self) -> bool:
        return self.optimiser == "sgd" or self.in_effect().steers_codes

    def defaults_for(self, setup: Any) -> dict[str, Any]:
        defaults = super().defaults_for(setup)
        if "learning_rate" in self.model_fields_set:
            return defaults
        if self.optimiser == "adam":
            # Kingma and Ba's rate is meant for thousands of steps, which a short list never gets.
            is_large = max(setup.patterns.shape().lists) >= _LARGE_LIST
            defaults["learning_rate"] = 0.001 if is_large else 0.01
        elif self.batch_size > 1:
            # A mean of many gradients is the steadier, and can be followed further.
            size = min(self.batch_size, max(setup.patterns.shape().lists))
            rate = defaults.get("learning_rate", self.learning_rate) * size**0.5
            defaults["learning_rate"] = float(f"{rate:.1g}")
        return defaults

    @property
    def checks_run(self) -> bool:
        return super().checks_run or (self.penalty, self.method) != ("none", "none")

    def check_run(self, patterns: PatternSet, tasks: int) -> None:
        for key in "penalty", "method":
            if getattr(self, key) != "none" and tasks < 2:
                raise SettingError(
                    f"model.{key}",
                    f"a {key} protects earlier tasks during later ones, and this protocol teaches "
                    "these patterns as a single task. Set this to 'none', or teach two lists or "
                    "more in sequence.",
                )
        super().check_run(patterns, tasks)
