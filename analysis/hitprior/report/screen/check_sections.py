"""The report's sections on whether the model can be trusted."""

from hitprior import plot
from hitprior.model.fitted import METHOD_NAMES
from hitprior.model.specification import DEFAULT_PRIOR
from hitprior.report.page.blocks import Block, Bullets, Facts, Heading, Note, Paragraph, Section, Table
from hitprior.report.page.phrases import fit_name, picture
from hitprior.workflows.absent import Absent
from hitprior.workflows.screen_study import Study

_STATISTICS = {
    "statistic": "Statistic",
    "observed": "Observed",
    "expected": "Expected",
    "lower": "90% from",
    "upper": "to",
    "verdict": "Verdict",
}


def checks_section(study: Study) -> Section:
    """Give the predictive checks, the residuals and the sensitivity to the prior."""
    checks, sensitivity = study.checks, study.sensitivity
    findings = [*checks.misfits, *checks.doubts] or [
        "Screens simulated from the model look like this one: no check found a misfit large enough to matter."
    ]
    blocks: list[Block] = [
        Paragraph("A model that fits should simulate screens that look like the real one."),
        Bullets(checks.findings),
        picture(
            "rootogram",
            lambda: plot.rootogram(checks),
            "Compounds by their number of hits, observed and expected. On the left, the observed counts "
            "hang from the expected ones, and should end near zero. On the right, a logarithmic scale "
            "shows the tail: dots above the 90% band are frequent hitters that the model does not expect.",
        ),
        Table(
            "checks",
            checks.statistics.reset_index(),
            "The real screen beside those simulated from the posterior. Outside its interval, a statistic "
            "is a misfit if under 1% of them lie as far out, and otherwise doubtful; a difference under 5% "
            "is slight.",
            _STATISTICS,
            folded=True,
        ),
    ]
    if len(checks.trends):
        caption = (
            "Randomised quantile residuals along each descriptor. If the model is right, each line follows "
            "its dashed level; the end bins have few compounds and wander most."
        )
        blocks.append(picture("residuals", lambda: plot.residuals(checks), caption))
    blocks.append(Heading("The prior"))
    if isinstance(sensitivity, Absent):
        blocks.append(Note("The model has no effect curve whose dependence on the prior could be tested."))
    else:
        caption = (
            "Each effect under a prior half as wide and twice as wide. Where the lines lie together, the "
            "data decide."
        )
        blocks += [
            *map(Paragraph, sensitivity.findings),
            picture("sensitivity", lambda: plot.sensitivity(sensitivity), caption),
            Table(
                "sensitivity",
                sensitivity.table,
                "How far each curve moves, in posterior standard deviations.",
                folded=True,
            ),
        ]
        findings += sensitivity.findings
    caption = (
        "The real screen beside those simulated from the prior alone, which should allow it among many "
        "others."
    )
    blocks.append(
        Table("prior_checks", study.prior_checks.statistics.reset_index(), caption, _STATISTICS, folded=True)
    )
    return Section("Predictive checks", blocks, findings)


def diagnostics_section(study: Study) -> Section:
    """Say how the posterior was drawn, and whether that worked."""
    fit, found = study.posterior, study.posterior.diagnostics
    prior = fit.spec.prior or DEFAULT_PRIOR
    facts = {
        "Model": fit_name(fit),
        "Coefficients": f"{fit.n_parameters}",
        "Prior": f"normal, with sd {prior.intercept_scale:g} for an intercept and "
        f"{prior.term_scale:g} / d^{prior.decay:g} at degree d",
        "Method": METHOD_NAMES[fit.method],
        "Draws": f"{len(fit.draws):,}",
        "Converged": "yes" if fit.converged else "no",
    }
    if fit.method == "nuts":
        facts["Largest R-hat"] = f"{found.r_hat:.3f} (should be at most 1.01)"
        facts["Smallest effective sample size"] = (
            f"{found.ess_bulk:,.0f} bulk, {found.ess_tail:,.0f} tail (should be 400 or more)"
        )
        facts["Divergences"] = f"{found.divergences} (should be 0)"
    else:
        facts["Pareto k of the weights"] = f"{found.pareto_k:.2f} (lower is better)"
        facts["Effective sample size"] = f"{found.effective_size:,.0f} (should be 400 or more)"
    coefficients = fit.coefficients().reset_index()
    caption = "The model's coefficients, in the descriptors' own units and in the orthonormal basis."
    blocks: list[Block] = [
        Facts(facts),
        *map(Note, found.warnings),
        Table("coefficients", coefficients, caption, folded=True, most_rows=200),
    ]
    return Section("Diagnostics", blocks, warnings=[] if fit.converged else found.warnings[:1])
