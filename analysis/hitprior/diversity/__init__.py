"""Compare sets of compounds by their properties, shapes and assay profiles, after Clemons et al. (2011)."""

from hitprior.chemistry.shape import ShapeSettings, describe_shapes
from hitprior.diversity.construction import compound_sets
from hitprior.diversity.entropy import profile_entropy, weighted_profile_entropy
from hitprior.diversity.performance import Performance, compare_performance
from hitprior.diversity.property_comparison import Properties, compare_properties
from hitprior.diversity.rates import HitRates, hit_rates
from hitprior.diversity.sets import CompoundSets
from hitprior.diversity.shape_comparison import Shapes, compare_shapes
from hitprior.diversity.spaces import ChemicalSpace, chemical_space
from hitprior.diversity.trends import entropy_trend

__all__ = [
    "ChemicalSpace",
    "CompoundSets",
    "HitRates",
    "Performance",
    "Properties",
    "ShapeSettings",
    "Shapes",
    "chemical_space",
    "compare_performance",
    "compare_properties",
    "compare_shapes",
    "compound_sets",
    "describe_shapes",
    "entropy_trend",
    "hit_rates",
    "profile_entropy",
    "weighted_profile_entropy",
]
