"""The error and the warning that users see."""


class InputError(ValueError):
    """The input cannot be used. The message says what was found, where, and what to do.

    Examples
    --------
    >>> import hitprior as hp
    >>> try:
    ...     hp.Prior(term_scale=0)
    ... except hp.InputError as error:
    ...     print(error)
    Prior: term_scale must be a positive number, not 0.
    """


class ConvergenceWarning(UserWarning):
    """A fit did not converge, so its numbers should not be used. ``fit.diagnostics`` says why.

    Examples
    --------
    >>> import warnings
    >>> import hitprior as hp
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", hp.ConvergenceWarning)  # stop at the first such fit
    """
