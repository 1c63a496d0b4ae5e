import re
from pathlib import Path

import nbclient
import nbformat


def test_the_notebook_runs_and_shows_its_results_inline():
    notebook = nbformat.read(Path(__file__).parents[2] / "docs" / "similarity.ipynb", 4)
    nbclient.execute(notebook, timeout=120)
    table, figure, printed = (cell.outputs[-1] for cell in notebook.cells if "outputs" in cell)
    assert "retention" in table.data["text/html"] and "image/png" in figure.data
    structure, answers = re.search(r"plain: .* ([\d.]+), .* (\d+)%", printed.text).groups()
    assert float(structure) > 0.5 and int(answers) < 30
