from pathlib import Path

import nbclient
import nbformat
import pytest

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
STRUCTURES = {"datasets.pubchem()": "bundled_structures", "datasets.toxcast()": "toxcast_structures"}
SET_UP = """
import pandas
from hitprior.datasets import public
from hitprior.screens.describing import reusing
known_structures = reusing(pandas.concat(map(pandas.read_pickle, {!r}), join="inner"))
known_structures.__enter__()
# The whole example would add minutes. The committed outputs are from all of it.
pandas.read_csv(public.BUNDLED).iloc[::4].to_csv("example.csv", index=False)
public.BUNDLED = "example.csv"
"""


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def noise(notebook):
    return [output.text for output in outputs(notebook) if output.get("name") == "stderr"]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_without_noise(path, data_dir, tmp_path, monkeypatch, request):
    monkeypatch.setenv("HITPRIOR_DATA", str(data_dir))
    monkeypatch.delenv("MPLBACKEND")
    notebook = nbformat.read(path, as_version=4)
    fixtures = [fixture for call, fixture in STRUCTURES.items() if call in path.read_text(encoding="utf-8")]
    if files := [str(request.getfixturevalue(fixture)) for fixture in fixtures]:
        notebook.cells.insert(0, nbformat.v4.new_code_cell(SET_UP.format(files)))
    notebook.cells.insert(0, nbformat.v4.new_code_cell("import gc; gc.set_threshold(50_000)"))
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    assert noise(notebook) == []


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_committed_with_its_outputs_and_is_small(path):
    notebook = nbformat.read(path, as_version=4)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    assert outputs(notebook)
    assert noise(notebook) == []
    assert path.stat().st_size < 1_000_000
