"""Deciding the findings that no label covers: in a notebook, in a sheet, or by a model."""
