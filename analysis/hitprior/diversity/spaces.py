"""Chemical spaces: principal components of four groups of descriptors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from hitprior.chemistry.properties import CARBON_TYPES, ELEMENTS, PROPERTIES, TOPOLOGY
from hitprior.diversity.ks_tests import pairwise_tests
from hitprior.diversity.sets import CompoundSets
from hitprior.runtime.display import Summarised, Summary
from hitprior_models import InputError

SPACES = {"properties": PROPERTIES, "atoms": tuple(ELEMENTS), "rings": TOPOLOGY, "estate": CARBON_TYPES}

_NO_VARIANCE = 1e-10


@dataclass(frozen=True, repr=False, eq=False)
class ChemicalSpace(Summarised):
    """Principal components of one group of descriptors, from `chemical_space`.

    Attributes
    ----------
    name
        Which space this is.
    explained
        Each component's share of the variance.
    coefficients
        Descriptors × components; each column is a unit vector. A constant descriptor is left out.
    scores
        For each compound: ``set``, ``specificity``, its components in standard deviations, and ``t2``,
        Hotelling's squared distance from the centre.
    centrality
        For each pair of specificity groups, their median ``t2`` and a Kolmogorov-Smirnov test of it.
        ``smaller`` names the more central group.
    """

    name: str
    explained: pd.Series
    coefficients: pd.DataFrame
    scores: pd.DataFrame
    centrality: pd.DataFrame

    def _summary(self) -> Summary:
        shares = ", ".join(f"{name} {share:.0%}" for name, share in self.explained.head(3).items())
        facts = {"compounds": f"{len(self.scores):,}", "variance": shares}
        return Summary(f"Chemical space: {self.name}", facts, table=self.coefficients.iloc[:, :3].round(2))


def chemical_space(sets: CompoundSets, space: str = "properties", *, components: int = 2) -> ChemicalSpace:
    """Find the principal components of all the sets together, and test which hits lie most centrally.

    Parameters
    ----------
    sets
        From `compound_sets`.
    space
        ``"properties"`` (the six of `compare_properties`), ``"atoms"`` (counts of eight elements),
        ``"rings"`` (rings, side chains and branches) or ``"estate"`` (E-state sums of nine carbon types).
        Descriptors are standardised, except for the atom counts, which share a unit.
    components
        How many components enter Hotelling's T².

    Examples
    --------
    >>> import hitprior as hp, pandas as pd
    >>> table = pd.DataFrame({"smiles": ["CO", "CCCO", "CN", "CCCCN"], "set": ["a", "a", "b", "b"]})
    >>> hp.diversity.chemical_space(hp.diversity.compound_sets(table), "atoms").explained.round(2).tolist()
    [0.78, 0.22]
    """
    if space not in SPACES:
        raise InputError(f"There is no space {space!r}. Choose among {', '.join(SPACES)}.")
    if components < 1:
        raise InputError(f"components must be 1 or more, not {components}.")
    values = sets.described()[list(SPACES[space])]
    values = values.loc[:, values.max() > values.min()]
    if values.empty:
        raise InputError(f"The compounds do not differ in any descriptor of the space {space!r}.")
    centred = (values - values.mean()) / (1 if space == "atoms" else values.std())
    pca = PCA().fit(centred)
    variances = pca.explained_variance_[pca.explained_variance_ratio_ > _NO_VARIANCE]
    names = [f"PC{number + 1}" for number in range(len(variances))]
    vectors = pca.components_[: len(variances)].T
    coefficients = pd.DataFrame(vectors, values.columns, names)
    standard = centred @ coefficients / np.sqrt(variances)
    scores = sets.compounds.loc[values.index, ["compound_id", "set", "specificity"]].join(standard)
    scores["t2"] = standard.iloc[:, :components].pow(2).sum(axis=1)
    hits = scores[scores.specificity != "inactive"]
    explained = pd.Series(variances / variances.sum(), names)
    return ChemicalSpace(space, explained, coefficients, scores, pairwise_tests(hits.t2, hits.specificity))
