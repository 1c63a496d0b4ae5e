# PyInstaller's recipe. `python3 packaging/start.py bundle` runs it, through build.py.
import sys
from pathlib import Path

from PyInstaller.building import build_main
from PyInstaller.utils.hooks import collect_data_files, collect_submodules

sys.path.insert(0, SPECPATH)
from branding import windows_version, write_build_id, write_icon
from entry import WINDOW_PROGRAM
from notices import write_notices
from trimming import UNUSED_MODULES, is_used

import forgetlab_engine

work = Path(workpath)
icon = write_icon(work / "forgetlab.png")
engine_modules = collect_submodules("forgetlab_engine", on_error="raise")

# Unused plugins must go before their libraries are looked for, and PyInstaller has no setting
# for that.
find_libraries = build_main.find_binary_dependencies
build_main.find_binary_dependencies = lambda binaries, *rest, **options: find_libraries(
    [binary for binary in binaries if is_used(binary[0])], *rest, **options
)

analysis = Analysis(
    ["entry.py"],
    pathex=[SPECPATH],
    datas=[*collect_data_files("forgetlab_resources"), (write_build_id(work / "build-id"), ".")],
    hiddenimports=["kernel_cache", *engine_modules, *collect_submodules("forgetlab")],
    excludes=UNUSED_MODULES,
    hooksconfig={"matplotlib": {"backends": ["Agg", "PDF", "SVG"]}},
    # Numba caches only what has a source file, and the cache is named by a hash of these files.
    module_collection_mode={
        name: "py"
        for name in engine_modules
        if name.startswith("forgetlab_engine.kernels") or name.endswith("_kernel")
    },
)
analysis.binaries = [entry for entry in analysis.binaries if is_used(entry[0])]
analysis.datas = [entry for entry in analysis.datas if is_used(entry[0])]

# entry.py chooses matplotlib's folder. On Linux Qt finds its own plugins, and the hook's
# QT_PLUGIN_PATH would reach the browser that shows the report.
unwanted_hooks = ["pyi_rth_mplconfig", *["pyi_rth_pyside6"] * (sys.platform == "linux")]
scripts = [script for script in analysis.scripts if script[0] not in unwanted_hooks]
modules = PYZ(analysis.pure)

collected = [*analysis.pure, *analysis.binaries, *analysis.datas, *scripts]
notices = write_notices(
    [source for _, source, kind in collected if source and kind != "SYMLINK"],
    work / "THIRD-PARTY-NOTICES.txt",
)


def program(name, console):
    return EXE(
        modules,
        scripts,
        [("X utf8", None, "OPTION")],
        name=name,
        console=console,
        exclude_binaries=True,
        upx=False,
        icon=None if sys.platform == "linux" else icon,
        version=windows_version(name) if sys.platform == "win32" else None,
    )


programs = [program("forgetlab", console=True)]
# Linux has only one kind of program, and build.py adds the second name as a link.
if sys.platform != "linux":
    programs.append(program(WINDOW_PROGRAM, console=False))
datas = [*analysis.datas, (Path(notices).name, notices, "DATA")]
folder = COLLECT(*programs, analysis.binaries, datas, name="forgetlab", upx=False)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Forgetlab.app",
        icon=icon,
        bundle_identifier="forgetlab",
        version=forgetlab_engine.__version__,
        info_plist={
            "CFBundleExecutable": WINDOW_PROGRAM,
            "LSBackgroundOnly": False,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": f"Forgetlab {kind}",
                    "CFBundleTypeExtensions": [suffix],
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": rank,
                }
                for kind, suffix, rank in [
                    ("experiment", "toml", "Alternate"),
                    ("result", "forgetlab", "Owner"),
                    ("lab", "forgetlab-lab", "Owner"),
                ]
            ],
        },
    )
