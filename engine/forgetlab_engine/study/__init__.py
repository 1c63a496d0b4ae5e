"""Many runs of every condition, and their statistics."""

from forgetlab_engine.study.progress import StudyProgress
from forgetlab_engine.study.records import Layout, Records
from forgetlab_engine.study.runner import run_study
from forgetlab_engine.study.study import Failure, Study
