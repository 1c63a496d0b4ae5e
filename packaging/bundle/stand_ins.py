"""Large modules that libraries import and Forgetlab never calls. The bundle leaves them out."""

import sys
from types import ModuleType

LEFT_OUT = [
    # pyqtgraph paints without OpenGL unless it is asked.
    *("PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets"),
    # SciPy's solver of linear programs.
    *("scipy.optimize._highspy._core", "scipy.optimize._highspy._highs_options"),
]


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> type:
        if name.startswith("_"):
            raise AttributeError(name)
        return type(name, (), {})


def install() -> None:
    sys.modules.update({name: _StandIn(name) for name in LEFT_OUT})
