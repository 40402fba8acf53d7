# Fits the bundled sample in R, by VGAM and by optim's BFGS. From the project's root:
#
#   hitprior prepare analysis/hitprior/datasets/pubchem25_sample50k.csv.gz --out compounds.csv
#   Rscript tests/reference/fit_bundled.R compounds.csv > tests/reference/fit_bundled.csv

suppressMessages(library(VGAM))
compounds <- read.csv(commandArgs(trailingOnly = TRUE)[1])
y <- compounds$n_active
n <- compounds$n_tested

# Terms are in hitprior's order.
models <- list(
  list(descriptors = "logp+fsp3+heavy_atoms", degree = 1, terms = ~ logp + fsp3 + heavy_atoms),
  list(descriptors = "logp+fsp3", degree = 2, terms = ~ logp + fsp3 + I(logp^2) + I(logp * fsp3) + I(fsp3^2))
)

by_vgam <- function(terms) {
  fit <- vglm(update(terms, cbind(n_active, n_tested - n_active) ~ .), betabinomialff(zero = NULL),
              data = compounds, epsilon = 1e-11, maxit = 200)
  list(log_likelihood = logLik(fit), estimate = c(coef(fit, matrix = TRUE)), std_error = NA)
}

by_optim <- function(terms) {
  decomposition <- qr(model.matrix(terms, compounds))
  design <- qr.Q(decomposition) * sqrt(length(y))
  to_own_units <- diag(2) %x% (solve(qr.R(decomposition)) * sqrt(length(y)))
  shapes <- function(theta) exp(design %*% matrix(theta, ncol = 2))
  loss <- function(theta) {
    s <- shapes(theta)
    -sum(lchoose(n, y) + lbeta(s[, 1] + y, s[, 2] + n - y) - lbeta(s[, 1], s[, 2]))
  }
  gradient <- function(theta) {
    s <- shapes(theta)
    shared <- digamma(rowSums(s)) - digamma(rowSums(s) + n)
    -c(crossprod(design, s * (digamma(s + cbind(y, n - y)) - digamma(s) + shared)))
  }
  start <- c(-1, 4) %x% colMeans(design)
  fit <- optim(start, loss, gradient, method = "BFGS", hessian = TRUE,
               control = list(reltol = 1e-15, maxit = 2000, parscale = rep(0.02, length(start))))
  stopifnot(fit$convergence == 0)
  list(log_likelihood = -fit$value, estimate = c(to_own_units %*% fit$par),
       std_error = sqrt(diag(to_own_units %*% solve(fit$hessian) %*% t(to_own_units))))
}

rows <- list()
for (model in models) {
  for (peer in c("vgam", "optim")) {
    fit <- get(paste0("by_", peer))(model$terms)
    rows[[length(rows) + 1]] <- data.frame(
      peer, descriptors = model$descriptors, degree = model$degree, n_compounds = length(y),
      log_likelihood = fit$log_likelihood, bic = -2 * fit$log_likelihood + length(fit$estimate) * log(length(y)),
      estimate = fit$estimate, std_error = fit$std_error
    )
  }
}
write.csv(do.call(rbind, rows), row.names = FALSE)
