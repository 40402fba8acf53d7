"""What a fitted model says about its predictors: curves, contrasts and coefficients."""
