"""Paired experiments on strategy. Internal: run `solitaire study`."""
