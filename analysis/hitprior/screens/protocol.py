"""The cleaning rules and their thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

from hitprior_models import InputError


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The rules that turn a screen into counts. ``Protocol.named("paper")`` has those of Hansson et al.

    Labels other than active and inactive are always discarded, and replicates always resolved by
    majority, with ties inactive.

    Parameters
    ----------
    drop_assays_without_actives
        Leave out an assay in which no result is active.
    common_concentration
        Where a compound has several concentrations in an assay, keep the one nearest to the assay's most
        common.
    assay_size_above
        Keep only assays of more than this many compounds.
    heavy_atoms, logp
        The lowest and highest values kept, or ``None`` for no limit.
    ionisation
        The ionisation classes kept, or ``None`` for all.
    min_tested
        Keep only compounds tested in at least this many assays.
    assay_offset
        Add the column ``assay_offset``, which lets a model allow for the assays in which a compound was
        tested.

    Examples
    --------
    >>> from dataclasses import replace
    >>> import hitprior as hp
    >>> hp.Protocol(logp=(-3, 8), min_tested=5).heavy_atoms
    (6, 45)
    >>> replace(hp.Protocol.named("paper"), assay_size_above=10_000).min_tested
    15
    """

    drop_assays_without_actives: bool = False
    common_concentration: bool = True
    assay_size_above: int = 0
    heavy_atoms: tuple[float, float] | None = (6, 45)
    logp: tuple[float, float] | None = (-2, 6)
    ionisation: Sequence[str] | None = None
    min_tested: int = 1
    assay_offset: bool = True

    def __post_init__(self) -> None:
        for name in ("heavy_atoms", "logp"):
            if (window := getattr(self, name)) is None:
                continue
            pair = isinstance(window, Sequence) and len(window) == 2
            if not (pair and all(isinstance(end, Real) for end in window) and window[0] <= window[1]):
                raise InputError(f"{name} must be the lowest and then the highest value kept, not {window}.")
            object.__setattr__(self, name, tuple(window))
        for name, least in (("assay_size_above", 0), ("min_tested", 1)):
            if not isinstance(value := getattr(self, name), Integral) or int(value) < least:
                raise InputError(f"{name} must be a whole number of {least} or more, not {value}.")
        if self.ionisation is not None:
            classes = [self.ionisation] if isinstance(self.ionisation, str) else self.ionisation
            object.__setattr__(self, "ionisation", tuple(classes))

    @classmethod
    def named(cls, name: str) -> "Protocol":
        """Return the protocol ``"default"`` or ``"paper"``."""
        if name == "default":
            return cls()
        if name == "paper":
            return cls(
                drop_assays_without_actives=True,
                assay_size_above=100_000,
                ionisation=("neutral", "acid", "base"),
                min_tested=15,
                assay_offset=False,
            )
        raise InputError(f'The protocol must be "default" or "paper", not "{name}".')

    @property
    def name(self) -> str:
        """``"default"``, ``"paper"`` or ``"custom"``."""
        return next((name for name in ("default", "paper") if self == self.named(name)), "custom")
