"""Are planted chemotypes and odd assays found, and how often is a false one shown where none was planted?"""

from dataclasses import replace

import numpy as np
import pandas as pd
from rdkit import Chem
from scipy.special import expit

import hitprior as hp
from benchmarks.harness import quick, show
from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.chemistry.features import BITS, FLAG_FEATURES
from hitprior.datasets.public import BUNDLED

GROUPS = {"nitrile": "C#N", "furan": "o1cccc1"}
N_ASSAYS = 20


def structures(size: int) -> tuple[hp.Collection, pd.DataFrame]:
    """Return described compounds of the bundled screen, and which have each of the groups."""
    table = (
        pd.read_csv(BUNDLED, usecols=["smiles"]).sample(size, random_state=0).assign(n_active=0, n_tested=1)
    )
    rows = hp.prepare(hp.read_screen(table)).with_features([*DESCRIPTORS, BITS, *FLAG_FEATURES])
    molecules = list(map(Chem.MolFromSmiles, rows.compounds.smiles))
    patterns = {name: Chem.MolFromSmarts(smarts) for name, smarts in GROUPS.items()}
    return rows, pd.DataFrame(
        {name: [each.HasSubstructMatch(pattern) for each in molecules] for name, pattern in patterns.items()}
    )


def screen(rows: hp.Collection, has: pd.DataFrame, seed: int, planted: bool) -> hp.Collection:
    """Draw unlike assays and a heavy tail.

    If planted, nitriles hit more in every assay and furans in the first alone, the second assay finds greasy
    compounds, and the third repeats the fourth.
    """
    rng, table = (
        np.random.default_rng(seed),
        rows.compounds[["compound_id", "smiles", "logp", "fsp3", "heavy_atoms", "fmf"]],
    )
    logp = table.logp.to_numpy()[:, None] - 3
    own = rng.normal(-4.5, 1, (len(table), 1)) + 2.3 * (rng.random((len(table), 1)) < 0.01)
    log_odds = own + rng.normal(0, 0.7, N_ASSAYS) + logp * rng.normal(0.3, 0.05, N_ASSAYS)
    if planted:
        log_odds += 1.5 * has[["nitrile"]].to_numpy()
        log_odds[:, 0] += 4 * has.furan
        log_odds[:, 1] += 1.2 * logp[:, 0]
    hits = rng.random(log_odds.shape) < expit(log_odds)
    if planted:
        hits[:, 2] = hits[:, 3] & (rng.random(len(hits)) < 0.8)
    outcomes = pd.DataFrame(hits * 1, columns=[f"assay_{number:02}" for number in range(N_ASSAYS)])
    return replace(hp.prepare(hp.read_screen(table.join(outcomes))), features=rows.features)


def findings(library: hp.Collection) -> dict[str, bool]:
    ranker = hp.fit_ranker(library)
    types, assays = (
        hp.chemotypes(ranker, library).table.smiles,
        hp.assay_summary(ranker, library).table.unusual,
    )
    return {
        "any chemotype": len(types) > 0,
        "any odd assay": (assays != "").any(),
        "nitrile": types.str.contains("#").any(),
        "furan, of one assay": types.str.contains("o").any(),
        "greasy assay": "greasy" in assays[1],
        "repeated assay": "assay_03" in assays[2],
    }


if __name__ == "__main__":
    described, results = structures(2000 if quick() else 10_000), []
    for is_planted, n_screens in ((False, 50), (True, 20)):
        found = pd.DataFrame(
            findings(screen(*described, seed, is_planted)) for seed in range(1 if quick() else n_screens)
        )
        results.append({"planted": is_planted, "screens": len(found), **found.mean()})
    show("The share of screens that show each finding (target: at most 0.1 where none is planted)", results)
