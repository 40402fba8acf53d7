"""Do the fingerprint weights of a model of 2,000 compounds tell those from others of the same library?"""

import numpy as np
from sklearn.metrics import roc_auc_score

import hitprior as hp
from benchmarks.harness import show
from hitprior.chemistry.features import BITS, structure_features
from hitprior.model.fingerprint_rows import Fingerprints
from hitprior.model.fingerprint_score import FingerprintScore


def membership(library: hp.Collection) -> dict[str, float]:
    compounds = library.compounds.sample(min(len(library.compounds), 20_000), random_state=0)
    fingerprints = Fingerprints.of_bits(structure_features(compounds.smiles, [BITS])[BITS].tolist())
    is_member = np.arange(len(compounds)) < 2000
    score = FingerprintScore.train(compounds.assign(n_tested=compounds.n_tested * is_member), fingerprints)
    bits = (fingerprints.design > 0).astype(float)
    share = bits @ score.weights.any(axis=0) / bits.sum(axis=1)
    shared = score.pooled().apply(fingerprints)
    # A salt or a stereoisomer of a member is neither a member nor a stranger.
    judged = is_member | ~np.isin(fingerprints.hashes, fingerprints.hashes[is_member])
    hitters = judged & (compounds.n_active > 0).to_numpy()
    gap = shared - score.apply(fingerprints)
    return {
        "share of bits with a weight": roc_auc_score(is_member[judged], share[judged]),
        "the shared score": roc_auc_score(is_member[judged], shared[judged]),
        "the same, among compounds that hit": roc_auc_score(is_member[hitters], shared[hitters]),
        "not shared: the gap between folds, among those": roc_auc_score(is_member[hitters], gap[hitters]),
    }


if __name__ == "__main__":
    screens = {"PubChem": hp.datasets.pubchem, "ToxCast": hp.datasets.toxcast, "Clemons": hp.datasets.clemons}
    rows = [{"screen": name, **membership(hp.prepare(load()))} for name, load in screens.items()]
    show("AUC for telling members from others (target for the share of bits: under 0.6)", rows)
