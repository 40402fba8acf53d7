"""Every writer, in one process whose files cannot grow past a limit, which is how a full disk fails."""

import json
import subprocess
import sys

import pytest

pytest.importorskip("resource")

WRITERS = """
import gc, json, resource
from pathlib import Path

import hitprior as hp
from hitprior.chemistry.shape_cache import open_cache
from hitprior.cli import main
from hitprior.report.page.folder import report_folder

library = hp.prepare(hp.datasets.simulate(600, 10, seed=1))
library.compounds.to_csv("counts.csv", index=False)
model = hp.fit(library, ["logp"])
ranking = hp.rank(model, library).assign(smiles="CCO")

def report(out):
    with report_folder(out) as folder:
        hp.write_ranking(ranking, folder / "ranked.csv")

def shapes(out):
    with open_cache(out, "method") as cache:
        cache.put("CCO", {"status": "x" * 100_000})

def prepare(out):
    assert main(["prepare", "counts.csv", "--out", out]) == 2

def ranked(out):
    hp.write_ranking(ranking, out)

writers = dict.fromkeys(["ranked.csv", "ranked.parquet", "ranked.xlsx", "ranked.sdf"], ranked)
# With one row the cells fit, and the disk fills as the workbook is put together.
writers["short.xlsx"] = lambda out: hp.write_ranking(ranking.head(1), out)
writers["scored"] = lambda out: hp.rank_catalogue(model, "counts.csv", out)
writers |= {"report": report, "shapes": shapes, "compounds.parquet": prepare}

Path("out").mkdir()
Path("out/ranked.xlsx").write_text("earlier")
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
messages = {}
for name, write in writers.items():
    try:
        write(f"out/{name}")
    except hp.InputError as error:
        messages[name] = str(error)
    gc.collect()
print(json.dumps(messages))
"""


@pytest.fixture(scope="module")
def attempts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("full")
    done = subprocess.run([sys.executable, "-B", "-c", WRITERS], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr, folder / "out"


@pytest.mark.parametrize(
    "name", ["ranked.csv", "ranked.parquet", "ranked.xlsx", "short.xlsx", "ranked.sdf", "scored", "report"]
)
def test_the_error_names_the_output_and_the_cause(attempts, name):
    assert attempts[0][name] == f"out/{name}: cannot be written (File too large)."


def test_the_cache_of_shapes_points_to_the_disk(attempts):
    assert "Check that its disk has room" in attempts[0]["shapes"]


def test_a_command_prints_one_line_and_no_writer_prints_more(attempts):
    assert attempts[1] == "Error: out/compounds.parquet: cannot be written (File too large).\n"


def test_only_the_earlier_file_and_what_a_run_resumes_from_are_left(attempts):
    out = attempts[2]
    assert {path.name for path in out.iterdir()} == {"ranked.xlsx", "scored.partial", "shapes"}
    assert [path.name for path in (out / "scored.partial").iterdir()] == ["_hitprior.json"]
    assert (out / "ranked.xlsx").read_text() == "earlier"
