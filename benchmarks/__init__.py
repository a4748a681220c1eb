"""Measurements behind the benchmarks page. Run each as ``python -m benchmarks.NAME``."""
