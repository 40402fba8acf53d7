# Fits formula models to ToxCast by glmmTMB. From the project's root:
#
#   python -c "import pandas, sys; pandas.read_parquet(sys.argv[1]).to_csv('toxcast.csv')" \
#     "$HITPRIOR_DATA/tables/toxcast.parquet"
#   Rscript tests/reference/fit_formulas.R toxcast.csv > tests/reference/fit_formulas.csv

suppressMessages({
  library(glmmTMB)
  library(splines)
})
compounds <- read.csv(commandArgs(trailingOnly = TRUE)[1])
size <- cut(compounds$heavy_atoms, c(0, 20, 30, Inf), labels = c("small", "medium", "large"))
# As in hitprior, the most common level is the reference.
compounds$size <- factor(size, names(sort(table(size), decreasing = TRUE)))
compounds$atoms <- factor(compounds$heavy_atoms)
compounds$framework <- factor(floor(10 * compounds$fmf))

models <- list(
  c("logp + I(logp^2) + fsp3", "fsp3", "beta-binomial"),
  c("logp * size + fsp3", "1", "beta-binomial"),
  c("logp:size + log(heavy_atoms) + offset(fsp3 / 2)", "size", "beta-binomial"),
  c("spline(logp, 4) + fsp3", "logp", "beta-binomial"),
  c("logp + fsp3 + (1 | atoms)", "logp", "beta-binomial"),
  c("logp + (1 | atoms) + (1 | framework)", "1", "beta-binomial"),
  c("logp + fsp3 + (1 | atoms)", "1", "binomial")
)

rows <- lapply(models, function(model) {
  fit <- glmmTMB(
    as.formula(paste("cbind(n_active, n_tested - n_active) ~", sub("spline", "ns", model[1]))), compounds,
    family = if (model[3] == "binomial") binomial else betabinomial, dispformula = as.formula(paste("~", model[2]))
  )
  # The mean's coefficients, the dispersion's, and the log of each group's standard deviation.
  data.frame(
    mean = model[1], dispersion = model[2], family = model[3], log_likelihood = -fit$fit$objective,
    estimate = fit$fit$par, std_error = sqrt(diag(fit$sdr$cov.fixed)), row.names = NULL
  )
})
write.csv(do.call(rbind, rows), row.names = FALSE)
