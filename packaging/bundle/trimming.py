"""What PyInstaller would collect, and Forgetlab does not use."""

from fnmatch import fnmatchcase
from pathlib import PurePath

from stand_ins import LEFT_OUT

UNUSED_MODULES = [
    *LEFT_OUT,
    # Fitting needs scipy.optimize and what that imports. These would add 12 MB.
    *(f"scipy.{name}" for name in ("stats", "signal", "ndimage", "interpolate", "integrate")),
    *("dask", "distributed", "pandas", "IPython", "pytest", "mypy"),
    *("setuptools", "pkg_resources", "_distutils_hack", "pip", "PyInstaller"),
    # GNU Readline is under the GPL.
    "readline",
    # These bring OpenSSL. Nothing goes on a network, and hashlib has its own SHA-256.
    *("ssl", "_ssl", "_hashlib"),
    *("curses", "tkinter", "_tkinter", "sqlite3", "lib2to3", "pydoc_data"),
    *("numba.tests", "numba.pycc", "numba.np.ufunc.tbbpool", "numba.np.ufunc.omppool"),
    *("numpy.distutils", "pyqtgraph.opengl", "pyqtgraph.examples"),
    *("matplotlib.pyplot", "matplotlib.backends.qt_compat", "matplotlib.backends.backend_qtagg"),
    *("PIL._avif", "PIL._webp", "PIL._imagingcms", "PIL._imagingft", "PIL._imagingtk"),
    *("PIL.ImageQt", "PIL.ImageTk"),
    *(f"PySide6.Qt{name}" for name in ("Network", "DBus", "Qml", "Quick", "PrintSupport")),
    "PySide6.QtUiTools",
]

# Qt's plugins draw in whole libraries, such as GTK, so each one that stays is named.
_QT_PLUGINS = [
    *(f"platforms/*q{name}*" for name in ("xcb", "wayland", "windows", "cocoa", "offscreen")),
    *("iconengines/*", "imageformats/*qsvg*", "imageformats/*qjpeg*", "imageformats/*qgif*"),
    *("platforminputcontexts/*compose*", "platforminputcontexts/*ibus*"),
    *("platformthemes/*portal*", "wayland-decoration-client/*", "wayland-shell-integration/*xdg*"),
]
_UNUSED_FILES = [
    "PySide6/*translations/*",
    "PySide6/opengl32sw.dll",
    "matplotlib/mpl-data/fonts/afm/*",
    "matplotlib/mpl-data/fonts/ttf/DejaVuSerif*",
    "matplotlib/mpl-data/fonts/ttf/DejaVuSansMono-*",
    "matplotlib/mpl-data/images/*",
    "matplotlib/mpl-data/sample_data/*",
    "matplotlib/mpl-data/plot_directive/*",
    "pyqtgraph/colors/maps/*",
    "pyqtgraph/icons/peegee/*",
    "*.dist-info/RECORD",
    # It holds the path of the checkout.
    "*.dist-info/direct_url.json",
]


def is_used(destination: str) -> bool:
    """`destination` is a file's place within the bundle."""
    path = PurePath(destination).as_posix()
    if path.startswith("PySide6/") and "/plugins/" in path:
        return any(fnmatchcase(path.partition("/plugins/")[2], one) for one in _QT_PLUGINS)
    if path.startswith("qtawesome/fonts/"):
        return "materialdesignicons6" in path
    return not any(fnmatchcase(path, pattern) for pattern in _UNUSED_FILES)
