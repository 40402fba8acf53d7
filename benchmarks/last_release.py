"""Against release 0.1, taken from the repository's history: the best of a catalogue, and a large report."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.harness import COMMAND, data_folder, quick, run, show

_RELEASE = "c634993"
_FIT = (
    "import sys, hitprior as hp; library = hp.prepare(hp.read_screen(sys.argv[1]));"
    "hp.fit(library, ['logp', 'fsp3'], 3, covariates=['fingerprint'], prior=hp.Prior()).save(sys.argv[2])"
)
_FIT_RANKER = (
    "import sys, hitprior as hp; hp.fit_ranker(hp.prepare(hp.read_screen(sys.argv[1]))).save(sys.argv[2])"
)


def checked_out(scratch: Path) -> dict[str, str]:
    """Return the environment in which ``import hitprior`` gives the release."""
    archive = subprocess.run(["git", "archive", _RELEASE], check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(str(scratch / root) for root in ("models", "analysis"))
    }


def main(scratch: Path) -> None:
    matrix = pd.read_csv(
        data_folder() / "screens" / "pubchem25_matrix.csv.gz", nrows=6000 if quick() else None
    )
    files = {name: scratch / f"{name}.csv" for name in ("matrix", "small", "vendor")}
    matrix.to_csv(files["matrix"], index=False)
    matrix.sample(3000, random_state=0).to_csv(files["small"], index=False)
    matrix[["smiles"]].sample(min(len(matrix), 100_000), random_state=1).to_csv(files["vendor"], index=False)
    seconds = {}
    for name, script, environment in [("0.1", _FIT, checked_out(scratch)), ("now", _FIT_RANKER, None)]:
        model, best = scratch / f"{name}.nc", ["--stream", "--top", 1000, "--out", scratch / f"{name}.csv"]
        run(script, files["small"], model, environment=environment)
        # So that the compiled code is on disk.
        run(COMMAND, "report", files["small"], "--out", scratch / f"small {name}", environment=environment)
        commands = {
            "The best 1,000 of a catalogue": ["rank", model, files["vendor"], *best],
            "The report with --min-tested 15": [
                "report",
                files["matrix"],
                "--min-tested",
                15,
                "--out",
                scratch / name,
            ],
        }
        seconds[name] = {
            work: run(COMMAND, *words, environment=environment).seconds for work, words in commands.items()
        }
    table = pd.DataFrame(seconds).assign(ratio=lambda rows: rows["0.1"] / rows["now"], target=[2, 2.5])
    show("Seconds on PubChem", table.reset_index(names="work").to_dict("records"))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
