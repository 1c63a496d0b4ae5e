import os
import subprocess
import sys

BROKEN_INSTALLATION = """
import sys
from pathlib import Path
import platformdirs
platformdirs.user_state_path = lambda *_, **__: Path(sys.argv[1])
sys.modules["numba"] = None
from forgetlab.window.launch import open_window
open_window(None)
"""


def test_a_failure_to_import_the_engine_is_logged(tmp_path):
    command = [sys.executable, "-c", BROKEN_INSTALLATION, tmp_path]
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert (done.returncode, "numba" in done.stderr) == (1, True)
    last_line = done.stderr.splitlines()[-1]
    assert last_line in (tmp_path / "forgetlab.log").read_text(encoding="utf-8")
