"""What the page's terms mean, and its tables' headings."""

import re

_MEANINGS = {
    "hit rate": "the share of its tests in which a compound is active",
    "logP": "how greasy a compound is; a higher one prefers oil to water",
    "Fsp3": "the share of a compound's carbons that are saturated; a flat compound has a low one",
    "fMF": "the share of a compound's atoms that are in its rings and the links between them",
    "heavy atoms": "the atoms other than hydrogen, as a measure of size",
    "frequent hitter": "a compound that is active in many unrelated assays",
    "false discovery rate": "the share of a list that is expected not to belong on it",
    "chemotype": "a family of compounds that share a ring system or a fragment",
    "scaffold": "a compound's rings with the links between them",
    "PAINS": "published fragments that often interfere with assays",
    "90% interval": "a range that holds the true value nine times in ten",
    "Tanimoto": "the share of two compounds' fragments that both have",
    "BIC": "the Bayesian information criterion: the misfit plus a charge for each coefficient",
    "LOO": "leave-one-out cross-validation: how well each compound is predicted from the others",
    "WAIC": "the widely applicable information criterion, which approximates LOO",
    "AUC": "the chance that a hit outscores a miss; 0.5 is no better than guessing",
    "posterior": "what the model believes of its coefficients, given the data",
    "jackknife": "fitting again without each group of assays, to see how much the result depends on them",
    "R-hat": "how far the sampler's chains disagree; 1 is not at all",
}
_PATTERNS = {
    term: re.compile(rf"\b{re.escape(term)}s?\b", re.IGNORECASE if term.islower() else 0)
    for term in _MEANINGS
}
_HEADINGS = {
    "compound_id": "Compound",
    "smiles": "SMILES",
    "n_active": "Hits",
    "n_tested": "Tests",
    "lower": "90% from",
    "upper": "90% to",
    "assay_lower": "For assays in general, from",
    "assay_upper": "For assays in general, to",
    "std_error": "Standard error",
}


def heading_of(column: str) -> str:
    """Return a column's name as words."""
    return _HEADINGS.get(column) or re.sub("^n ", "number of ", column.replace("_", " ")).capitalize()


class Glossary:
    """The terms that a page has not yet explained."""

    def __init__(self) -> None:
        self._left = dict(_MEANINGS)

    def first_used_in(self, text: str) -> dict[str, str]:
        """Return the terms of this text that are new, with their meanings."""
        found = [term for term in self._left if _PATTERNS[term].search(text)]
        return {term: self._left.pop(term) for term in found}
