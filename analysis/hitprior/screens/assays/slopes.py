"""How much assays differ in their preference for the compounds that a model favours."""

import numpy as np
import pandas as pd
from scipy.special import expit

from hitprior.screens.outcomes import counts, hits_in, sum_over_compounds
from hitprior_models.arrays import FloatArray


def assay_slope_sd(outcomes: pd.DataFrame, log_odds: FloatArray) -> float:
    """Return the standard deviation, between assays, of the slope of their log odds on the model's.

    Each assay's slope comes from one Newton step of a Poisson regression, starting at 1. Their spread
    beyond counting error is DerSimonian and Laird's estimate.
    """
    centred = log_odds - log_odds.mean()
    rates = expit(log_odds)
    hits, _ = counts(outcomes, "assay")
    total, first, second = (sum_over_compounds(outcomes, rates * centred**power) for power in range(3))
    mean = first / np.maximum(total, 1e-300)
    information = hits * (second / np.maximum(total, 1e-300) - mean**2)
    gradient = sum_over_compounds(hits_in(outcomes), centred) - hits * mean
    informative = information > 1e-6
    if informative.sum() < 2:
        return 0.0
    weights = information[informative]
    slopes = gradient[informative] / information[informative]
    excess = weights @ (slopes - np.average(slopes, weights=weights)) ** 2 - (len(weights) - 1)
    return float(np.sqrt(np.maximum(excess, 0) / (weights.sum() - weights @ weights / weights.sum())))
