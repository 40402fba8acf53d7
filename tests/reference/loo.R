# LOO and WAIC by R's loo package, from the draws of the saved model. From the project's root:
#
#   python -m tests.reference.export_draws FOLDER
#   Rscript tests/reference/loo.R FOLDER > tests/reference/loo.csv

read <- function(name) as.matrix(read.csv(file.path(commandArgs(trailingOnly = TRUE)[1], name)))
rows <- data.frame(read("rows.csv"))
design <- read("design.csv")
a <- exp(design %*% t(read("coef_a.csv")) + rows$assay_offset)
b <- exp(design %*% t(read("coef_b.csv")))
y <- rows$n_active
n <- rows$n_tested
log_likelihood <- t(lchoose(n, y) + lbeta(a + y, b + n - y) - lbeta(a, b))

by_loo <- suppressWarnings(loo::loo(log_likelihood, r_eff = rows$efficiency))
by_waic <- suppressWarnings(loo::waic(log_likelihood))
columns <- c("elpd_loo", "p_loo", "elpd_waic", "p_waic")
pointwise <- cbind(cbind(by_loo$pointwise, by_waic$pointwise)[, columns], pareto_k = by_loo$diagnostics$pareto_k)
totals <- cbind(t(rbind(by_loo$estimates, by_waic$estimates)[columns, ]), NA)
write.csv(data.frame(row = c(rownames(totals), seq_along(y) - 1), signif(rbind(totals, pointwise), 12), row.names = NULL) |>
            setNames(c("row", colnames(pointwise))), row.names = FALSE)
