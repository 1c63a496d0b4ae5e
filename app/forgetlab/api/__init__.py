"""What `import forgetlab` offers. Only `open_window` needs Qt or a display."""

from forgetlab.api.extending import PatternGenerator, measure, register
from forgetlab.api.fitting import fit
from forgetlab.api.functions import (
    load,
    open_results,
    open_window,
    patterns_from_arrays,
    presets,
    read_patterns,
    reproduce,
    run,
    save,
)
from forgetlab.api.results import Results
from forgetlab_engine.errors import ForgetlabError, SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.models import Model, ModelSettings
from forgetlab_engine.models.network.batch.network import Batch, Modifier
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.randomness import Purpose
from forgetlab_engine.rehearsal.scheme import BatchRehearsal, Bout, Learner, Memory, Rehearsal
from forgetlab_engine.settings import setting
