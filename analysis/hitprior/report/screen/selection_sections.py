"""The report's sections on choosing a model: the descriptors and the degree."""

from collections.abc import Iterator

from hitprior import plot
from hitprior.chemistry.descriptors import DESCRIPTORS
from hitprior.evaluation.jackknife import Jackknife
from hitprior.evaluation.model_scores import BIC_TIE
from hitprior.plot import style
from hitprior.plot.style import series
from hitprior.report.page.blocks import Block, Bullets, Folded, Note, Paragraph, Section, Table
from hitprior.report.page.phrases import counted, model_name, picture
from hitprior.workflows.screen_study import Study


def stepwise_section(study: Study) -> Section:
    """Give the paper's Table 1, and the order in words."""
    result = study.stepwise
    findings = _stepwise_findings(study)
    table = result.table.reset_index()
    blocks: list[Block] = [
        Paragraph(
            "Descriptors enter the model one at a time, as straight lines, the most useful first, until "
            "the Bayesian information criterion (BIC) stops falling. Each is judged on what it adds to "
            "those before it."
        ),
        Table(
            "stepwise",
            table,
            "BIC had each descriptor been added in that cycle. Lower is better, and the one chosen is in "
            f"bold. With no descriptor it is {result.baseline:,.0f} (Table 1 of Hansson et al.).",
            {column: column.capitalize() for column in table.columns},
            {"descriptor": style.name, **dict.fromkeys(result.table.columns, ",.0f")},
            strong=[(step, f"cycle {step + 1}") for step in range(len(result.order))],
        ),
        *map(Paragraph, findings),
    ]
    if not study.options.descriptors and (
        unused := [name for name in DESCRIPTORS if name not in study.candidates]
    ):
        blocks.append(Note(f"Not tried, being absent, constant or a covariate: {series(unused)}."))
    if result.warnings:
        blocks += [
            Note("These models could not be fitted, and so could not be chosen."),
            Bullets(result.warnings),
        ]
    return Section("Which descriptors matter", blocks, findings)


def _stepwise_findings(study: Study) -> list[str]:
    order = study.stepwise.order
    if not order and (curved := study.posterior.spec.descriptors):
        return [f"No descriptor helps as a straight line, but {series(curved)} does as a curve."]
    if not order:
        return [
            f"No descriptor helps: this screen shows no effect of {series(study.candidates, 'or')} on the "
            "hit rate."
        ]
    sentences = [" ".join(_order_in_words(study))]
    if tuple(order) == DESCRIPTORS:
        sentences.append("That is the order that Hansson et al. found in AstraZeneca's collection.")
    elif set(study.candidates) == set(DESCRIPTORS):
        sentences.append(
            "In AstraZeneca's collection, Hansson et al. found logP, Fsp3, heavy atoms, then fMF."
        )
    return sentences


def _order_in_words(study: Study) -> Iterator[str]:
    result, order = study.stepwise, study.stepwise.order
    verb = "may depend" if result.steps["gain"].iloc[0] < BIC_TIE else "depends"
    yield f"The hit rate {verb}{' most' if order[1:] else ''} on {', then '.join(map(style.name, order))}."
    for step in result.steps[result.steps["tie"]].itertuples():
        if step.gain < BIC_TIE:
            yield (
                f"The gain from {style.name(step.descriptor)} is too small to be sure of ({step.gain:.1f} "
                "in BIC)."
            )
        else:
            yield (
                f"Taking {series([step.descriptor, step.runner_up], 'before')} is a close call "
                f"({step.margin:.1f} in BIC)."
            )
    if rest := [name for name in study.candidates if name not in order]:
        losses = result.table.iloc[:, -1][rest] - result.steps["score"].iloc[-1]
        close = losses.index[losses < BIC_TIE]
        tie = f", though for {series(close)} it is a close call" if len(close) else ""
        yield f"Adding {series(rest, 'or')} as a straight line does not lower BIC{tie}."
    if study.order_survival is not None and isinstance(study.jackknife, Jackknife):
        tries = len(study.jackknife.groups)
        left_out = "an assay" if tries == len(study.library.assays) else "a group of assays"
        yield (
            f"With {left_out} left out, the order stays in {round(study.order_survival * tries)} of {tries} "
            "tries."
        )


def degree_section(study: Study) -> Section:
    """Give the paper's Figure 3."""
    best = study.by_bic[0]
    scan = study.scan
    finding = f"The lowest BIC is that of the model with {model_name(best.descriptors, best.degree)}."
    if ties := [model for model in study.by_bic[1:] if model.bic - best.bic < BIC_TIE]:
        finding += f" It ties with {'; '.join(model_name(tie.descriptors, tie.degree) for tie in ties[:3])}."
    blocks: list[Block] = [
        Paragraph(
            "Higher degrees let each effect bend, and let one descriptor change the effect of another. BIC "
            f"charges for every coefficient that this takes. {finding}"
        ),
        Folded(
            "Figure 3 of Hansson et al.",
            [
                picture(
                    "bic_by_degree",
                    lambda: plot.bic_by_degree(scan),
                    "BIC against the degree of the polynomials. Lower is better, and a difference under 10 "
                    "is a tie. The scale is logarithmic above 10, and a hollow mark is a fit that did not "
                    "converge (Figure 3 of Hansson et al.).",
                )
            ],
        ),
    ]
    if failed := int((~scan["converged"]).sum()):
        blocks.append(
            Note(
                f"{failed} of the {len(scan)} models could not be fitted to these data or did not converge, "
                "and cannot be chosen."
            )
        )
    columns = {
        "descriptors": "Descriptors",
        "degree": "Degree",
        "n_parameters": "Coefficients",
        "log_likelihood": "Log-likelihood",
        "bic": "BIC",
        "converged": "Converged",
        "near_boundary": "Near a boundary",
    }
    blocks.append(
        Table(
            "degrees",
            scan,
            f"All {counted(len(scan), 'model')}, fitted by maximum likelihood.",
            columns | ({"note": "Note"} if failed else {}),
            {
                "descriptors": lambda text: style.names(text.split("+")),
                "log_likelihood": ",.1f",
                "bic": ",.1f",
            },
            strong=[(int(row), "bic") for row in scan.index[scan["best"]]],
            folded=True,
        )
    )
    return Section("Degree of the polynomials", blocks, [finding])
