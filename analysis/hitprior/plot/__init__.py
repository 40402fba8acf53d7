"""Figures from tables and fits. Each function returns a matplotlib ``Figure``."""

from hitprior.plot.boxes import descriptor_boxes, hit_rate_boxes
from hitprior.plot.confirmed_rates import confirmation
from hitprior.plot.cumulative import distributions
from hitprior.plot.diversity_performance import entropy_bars, entropy_trend, rarefaction, set_hit_rates
from hitprior.plot.diversity_shapes import shape_distances, shape_triangles
from hitprior.plot.diversity_spaces import chemical_space, property_distributions, property_map
from hitprior.plot.effect_curves import effects, spread
from hitprior.plot.model_choice import bic_by_degree, comparison
from hitprior.plot.predictive_checks import residuals, rootogram, sensitivity
from hitprior.plot.rankings import backtest, calibration, ranking
from hitprior.plot.replays import replay
from hitprior.plot.surfaces import contour, surface

__all__ = [
    "backtest",
    "bic_by_degree",
    "calibration",
    "chemical_space",
    "comparison",
    "confirmation",
    "contour",
    "descriptor_boxes",
    "distributions",
    "effects",
    "entropy_bars",
    "entropy_trend",
    "hit_rate_boxes",
    "property_distributions",
    "property_map",
    "ranking",
    "rarefaction",
    "replay",
    "residuals",
    "rootogram",
    "sensitivity",
    "set_hit_rates",
    "shape_distances",
    "shape_triangles",
    "spread",
    "surface",
]
