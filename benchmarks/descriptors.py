"""Descriptors from SMILES on two cores, against a one-core RDKit loop that only parses and takes logP."""

import numpy as np
import pandas as pd
from rdkit import Chem, rdBase
from rdkit.Chem import Crippen

import hitprior as hp
from benchmarks.harness import data_folder, measure, quick, show


def plain_loop(smiles: list[str]) -> list[float]:
    with rdBase.BlockLogs():
        return [Crippen.MolLogP(mol) if (mol := Chem.MolFromSmiles(text)) else np.nan for text in smiles]


def main() -> None:
    path = data_folder() / "screens" / "pubchem25_sample50k.csv.gz"
    smiles = pd.read_csv(path, usecols=["smiles"], nrows=3_000 if quick() else None).smiles.tolist()
    peer = measure(lambda: plain_loop(smiles))
    with hp.limit_jobs(2):
        first = measure(lambda: hp.describe(smiles))
        ours = measure(lambda: hp.describe(smiles))
    # The loop strips no salt and no charge, so the answers can agree only where there is neither.
    plain = ~ours.value.smiles.str.contains(r"[.\[]").to_numpy()
    np.testing.assert_allclose(ours.value.logp[plain], np.array(peer.value)[plain], atol=1e-7)
    runs = {
        "RDKit loop, one core": peer,
        "hp.describe, starting its two workers": first,
        "hp.describe, two cores": ours,
    }
    rows = [
        {
            "work": name,
            "seconds": run.seconds,
            "structures a second": len(smiles) / run.seconds,
            "times the loop's rate": peer.seconds / run.seconds,
            "peak GB": run.peak_gb,
        }
        for name, run in runs.items()
    ]
    show(f"Descriptors of {len(smiles):,} PubChem structures (target: 1.2 times the loop's rate)", rows)


if __name__ == "__main__":
    main()
