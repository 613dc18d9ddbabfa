"""Splits, preprocessing, training, stopping rules, metrics and the fitted procedure."""
