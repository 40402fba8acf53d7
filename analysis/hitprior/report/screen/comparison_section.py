"""The comparison of the posterior with other models."""

import pandas as pd

from hitprior import plot
from hitprior.report.page.blocks import Block, Bullets, Heading, Paragraph, Section, Table
from hitprior.report.page.phrases import counted, fit_name, picture
from hitprior.workflows.screen_study import Study, Tails

_COMPARED = ["bic", "elpd_diff", "se_diff", "weight"]
_METHODS = {"nuts": "NUTS", "laplace": "Laplace"}


def comparison_section(study: Study) -> Section:
    """Set the posterior beside the leading models and the other families."""
    names = {name: fit_name(fit) for name, fit in study.compared.items()}
    table = pd.DataFrame(study.comparison).rename(index=names)
    findings = [*_comparison_findings(study, names), *([_tails_in_words(study.tails)] if study.tails else [])]
    blocks: list[Block] = [
        Paragraph(
            "BIC favours the simplest model that will do. Leave-one-out cross-validation (LOO) and WAIC "
            "ask which best predicts a compound that it has not seen. The binomial model gives all "
            "compounds with the same descriptors the same hit rate. The logit-normal lets their rates "
            "differ, as the beta does, but has a heavier tail of frequent hitters."
        ),
        *map(Paragraph, findings),
        picture(
            "comparison",
            lambda: plot.comparison(table),
            "How far each model lies behind the best. Further left is better, and the scales are "
            "logarithmic above 10. A model whose bar reaches zero, or whose dot is in the grey band, "
            "predicts about as well as the best.",
        ),
        Table(
            "comparison",
            table.reindex(columns=table.columns.union(_COMPARED, sort=False)).reset_index(),
            "The models, best first by LOO. BIC is a deviance, so lower is better; WAIC and LOO are log "
            "densities, so higher is better. The weight is a model's share in the best-predicting mixture.",
            {
                "model": "Model",
                "method": "Method",
                "n_parameters": "Terms",
                "bic": "BIC",
                "elpd_waic": "WAIC",
                "elpd_loo": "LOO",
                "elpd_diff": "Less the best",
                "se_diff": "SE",
                "weight": "Weight",
                "converged": "Converged",
            },
            {
                "method": _METHODS.__getitem__,
                "weight": ".2f",
                **dict.fromkeys(("bic", "elpd_waic", "elpd_loo", "elpd_diff", "se_diff"), ",.1f"),
            },
        ),
    ]
    if warnings := study.comparison.warnings:
        blocks += [Heading("Cautions"), Bullets(warnings)]
    return Section("Model comparison", blocks, findings)


def _tails_in_words(tails: Tails) -> str:
    scale = "in BIC" if tails.error is None else f"± {tails.error:,.1f} in LOO log density"
    gap = f"{abs(tails.gain):,.1f} {scale}, with the same terms"
    if not tails.is_clear:
        return f"The beta and the logit-normal describe this screen about equally well: they differ by {gap}."
    if tails.gain > 0:
        return (
            "The logit-normal, whose tail of frequent hitters is heavier, describes this screen better than "
            f"the beta, by {gap}."
        )
    return f"The beta describes this screen better than the logit-normal, by {gap}."


def _comparison_findings(study: Study, names: dict[str, str]) -> list[str]:
    behind = study.clearly_behind
    table = study.comparison.loc[behind.index]
    if len(table) < 2:
        return ["Too few of the models converged for a comparison."]

    def gap(name: str) -> str:
        difference = -table.loc[name, "elpd_diff"]
        error = table.loc[name, "se_diff"]
        digits = 1 if difference < 20 else 0
        return f"{difference:,.{digits}f} ± {error:,.{digits}f}"

    best, second = table.index[:2]
    if behind[second]:
        sentences = [
            f"By LOO, the model with {names[best]} predicts best, {gap(second)} in log density ahead of the "
            "next."
        ]
    else:
        within_error = -table.loc[second, "elpd_diff"] <= 2 * table.loc[second, "se_diff"]
        sentences = [
            f"LOO cannot choose between the model with {names[best]} and the one with {names[second]}: they "
            f"differ by {gap(second)} in log density, "
            f"{'within two standard errors' if within_error else 'too little to matter'}."
        ]
    if behind.get(study.binomial):
        sentences.append(
            f"The plain binomial is {gap(study.binomial)} behind, so compounds differ by more than their "
            "descriptors explain."
        )
    elif study.binomial in behind:
        sentences.append(
            "The plain binomial is not clearly behind, so these data do not show that compounds with the "
            "same descriptors differ."
        )
    if doubtful := table["n_high_k"].drop(study.binomial, errors="ignore").max():
        sentences.append(f"LOO is unreliable for up to {counted(doubtful, 'compound')}.")
    return [" ".join(sentences)]
