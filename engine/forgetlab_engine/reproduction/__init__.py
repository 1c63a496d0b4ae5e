"""Published claims, set beside our own results in one report."""

from forgetlab_engine.reproduction.report import reproduce
