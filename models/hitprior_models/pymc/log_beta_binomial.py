"""The paper's family as a PyMC distribution."""

from hitprior_models.families.beta_binomial import BetaShapes
from hitprior_models.pymc.distribution import distribution_of

_Base = distribution_of(BetaShapes())


class LogBetaBinomial(_Base):  # type: ignore[misc, valid-type]
    """Hits in ``n`` tests at a rate drawn from Beta(exp(``log_a``), exp(``log_b``)).

    It is ``pm.BetaBinomial`` on a kernel that is several times faster and stays exact for large shapes.
    It has a gradient but no second derivative.

    Parameters
    ----------
    log_a, log_b
        Logarithms of the beta shapes.
    n
        The number of tests.

    Examples
    --------
    >>> import hitprior as hp
    >>> import pymc as pm
    >>> with pm.Model() as model:
    ...     log_a = pm.Normal("log_a")
    ...     hits = hp.LogBetaBinomial("hits", log_a=log_a, log_b=3.0, n=[20, 25], observed=[0, 2])
    >>> model.observed_RVs
    [hits]
    """

    # PyMC does not let a distribution inherit these.
    rv_type, rv_op = _Base.rv_type, _Base.rv_op
