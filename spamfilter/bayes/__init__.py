"""Bayesian estimators on plain arrays, with scikit-learn's method names."""
