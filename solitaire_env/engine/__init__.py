"""The compiled rules. Internal: kernels check no bounds, so callers validate first."""
