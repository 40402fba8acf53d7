# A formula model in R: Rscript formulas.R glmmTMB|glmer ROWS.csv. Prints the seconds and the log-likelihood.

arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[2])
rows$compound <- factor(seq_len(nrow(rows)))
suppressMessages(library(if (arguments[1] == "glmer") "lme4" else "glmmTMB", character.only = TRUE))

started <- proc.time()[["elapsed"]]
if (arguments[1] == "glmmTMB") {
  fit <- glmmTMB(cbind(n_active, n_tested - n_active) ~ splines::ns(logp, 4) + fsp3, rows,
                 family = betabinomial, dispformula = ~ logp)
  log_likelihood <- logLik(fit)
} else {
  fit <- glmer(cbind(n_active, n_tested - n_active) ~ logp + fsp3 + (1 | compound), rows, binomial, nAGQ = 25)
  # With quadrature, lme4 reports the log-likelihood relative to that of the saturated model.
  log_likelihood <- logLik(fit) + with(rows, sum(dbinom(n_active, n_tested, n_active / n_tested, log = TRUE)))
}
cat(proc.time()[["elapsed"]] - started, format(log_likelihood, digits = 12), "\n")
