"""The six properties of Clemons et al.'s Table 1, and the filters that are built on them."""

from dataclasses import dataclass

import pandas as pd

from hitprior.chemistry.properties import PROPERTIES
from hitprior.diversity.ks_tests import pairwise_tests
from hitprior.diversity.sets import CompoundSets
from hitprior.runtime.display import Summarised, Summary


@dataclass(frozen=True, repr=False, eq=False)
class Properties(Summarised):
    """Each set's properties, from `compare_properties`.

    Attributes
    ----------
    table
        ``property``, ``set``, ``median``, ``mean`` and ``sd``: the paper's Table 1.
    pairs
        For each property and pair of sets, the Kolmogorov-Smirnov distance ``ks`` between their
        distributions. ``most_alike`` marks each property's closest pair.
    rules
        For each set, ``n_compounds`` and the shares that pass the ``rule_of_five`` and ``veber``.
    """

    table: pd.DataFrame
    pairs: pd.DataFrame
    rules: pd.DataFrame

    @property
    def most_alike(self) -> tuple[str, str] | None:
        """The pair of sets with the least mean distance over the six properties, if there is a pair."""
        distances = self.pairs.groupby(["first", "second"], sort=False).ks.mean()
        return distances.idxmin() if len(distances) else None

    def _summary(self) -> Summary:
        means = self.table.pivot_table("mean", "set", "property", sort=False)
        passing = self.rules.set_index("set")[["rule_of_five", "veber"]]
        facts = {"most alike": " and ".join(self.most_alike)} if self.most_alike else {}
        return Summary(
            "Mean properties, and shares that pass", facts, table=means.round(1).join(passing.round(3))
        )


def compare_properties(sets: CompoundSets) -> Properties:
    """Compare the sets in weight, logP, polar surface area, donors, acceptors and rotatable bonds.

    The rule of five allows one violation of: weight ≤ 500, logP ≤ 5, donors ≤ 5, acceptors ≤ 10. Veber's
    rule needs rotatable bonds ≤ 10, and either polar surface area ≤ 140 or donors + acceptors ≤ 12.

    Parameters
    ----------
    sets
        From `compound_sets`. Compounds with an unusable structure, which it counts, are left out.

    Examples
    --------
    >>> import hitprior as hp, pandas as pd
    >>> table = pd.DataFrame({"smiles": ["CCO", "C" * 40], "set": ["small", "waxy"]})
    >>> hp.diversity.compare_properties(hp.diversity.compound_sets(table)).rules
         set  n_compounds  rule_of_five  veber
    0  small            1           1.0    1.0
    1   waxy            1           0.0    0.0
    """
    values = sets.described()
    membership = sets.compounds["set"][values.index]
    table = pd.concat(
        {name: values[name].groupby(membership).agg(["median", "mean", "std"]) for name in PROPERTIES},
        names=["property"],
    )
    pairs = pd.concat(
        {name: pairwise_tests(values[name], membership) for name in PROPERTIES}, names=["property"]
    )
    pairs = pairs.reset_index("property")[["property", "first", "second", "ks", "p_value"]]
    pairs = pairs.reset_index(drop=True)
    pairs["most_alike"] = pairs.ks == pairs.groupby("property").ks.transform("min")
    violations = (values[["molecular_weight", "logp", "donors", "acceptors"]] > [500, 5, 5, 10]).sum(axis=1)
    little_polarity = (values.psa <= 140) | (values.donors + values.acceptors <= 12)
    passes = pd.DataFrame(
        {"rule_of_five": violations <= 1, "veber": (values.rotatable_bonds <= 10) & little_polarity}
    ).groupby(membership)
    rules = passes.size().to_frame("n_compounds").join(passes.mean()).reset_index()
    return Properties(table.rename(columns={"std": "sd"}).reset_index(), pairs, rules)
