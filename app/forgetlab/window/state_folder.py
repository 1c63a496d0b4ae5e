"""Where the error log and the copies of unsaved work are kept."""

from pathlib import Path

from platformdirs import user_state_path


def state_folder() -> Path:
    return user_state_path("forgetlab", appauthor=False)
