# The degree-4 MLE in R: Rscript peers.R optim|vgam ROWS.csv START.csv. Prints the seconds and the log-likelihood.
# Both peers get an orthonormal basis. optim starts from the moments of the observed rates, and VGAM from
# hitprior's own starting values, whose time is not counted.

arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[2])
start <- as.matrix(read.csv(arguments[3]))
y <- rows$n_active
n <- rows$n_tested
if (arguments[1] == "vgam") suppressMessages(library(VGAM))

started <- proc.time()[["elapsed"]]
standardised <- scale(as.matrix(rows[c("logp", "fsp3", "heavy_atoms")]))
monomials <- cbind(1, poly(standardised, degree = 4, raw = TRUE))
design <- monomials %*% solve(chol(crossprod(monomials) / length(y)))
if (arguments[1] == "optim") {
  rate <- mean(y / n)
  total <- rate * (1 - rate) / var(y / n) - 1
  start <- matrix(log(c(rate, 1 - rate) * total), length(y), 2, byrow = TRUE)
}
theta <- crossprod(design, start) / length(y)

if (arguments[1] == "optim") {
  constant <- sum(lchoose(n, y))
  hit <- y > 0
  last <- list()
  shapes <- function(theta) {
    if (!identical(theta, last$theta)) last <<- list(theta = theta, shapes = exp(design %*% matrix(theta, ncol = 2)))
    last$shapes
  }
  loss <- function(theta) {
    s <- shapes(theta)
    a <- s[, 1]
    b <- s[, 2]
    -constant - sum(lgamma(a[hit] + y[hit]) - lgamma(a[hit])) -
      sum(lgamma(b + n - y) - lgamma(b) - lgamma(a + b + n) + lgamma(a + b))
  }
  gradient <- function(theta) {
    s <- shapes(theta)
    a <- s[, 1]
    b <- s[, 2]
    by_a <- shared <- digamma(a + b) - digamma(a + b + n)
    by_a[hit] <- by_a[hit] + digamma(a[hit] + y[hit]) - digamma(a[hit])
    -c(crossprod(design, s * cbind(by_a, shared + digamma(b + n - y) - digamma(b))))
  }
  control <- list(reltol = 1e-3 / abs(loss(c(theta))), maxit = 1000, parscale = rep(2 / sqrt(sum(y)), length(theta)))
  log_likelihood <- -optim(c(theta), loss, gradient, method = "BFGS", control = control)$value
} else {
  fit <- vglm(cbind(y, n - y) ~ design - 1, betabinomialff(zero = NULL), coefstart = c(t(theta)))
  log_likelihood <- logLik(fit)
}
cat(proc.time()[["elapsed"]] - started, format(log_likelihood, digits = 12), "\n")
