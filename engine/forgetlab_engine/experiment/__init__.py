"""An experiment: what is taught to which model and how, in each condition and sweep."""

from forgetlab_engine.experiment.experiment import Experiment
from forgetlab_engine.experiment.variants import Variant
