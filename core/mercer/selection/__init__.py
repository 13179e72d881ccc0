"""Choosing and judging models: folds, metrics, calibration and tuning."""
