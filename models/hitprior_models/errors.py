"""The error and the warning that users see."""


class InputError(ValueError):
    """The input cannot be used. The message says what was found, where, and what to do."""

    @property
    def options(self) -> tuple[str, ...]:
        """The names of the options that the message says would fix it."""
        return getattr(self.args[0], "options", ())


class ConvergenceWarning(UserWarning):
    """A fit did not converge, so its numbers should not be used. ``fit.diagnostics`` says why."""
