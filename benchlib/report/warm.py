"""Imported once, by the process that every page is forked from, to do their common work."""

import gc
import io
import logging
import os
from importlib import import_module

import matplotlib.pyplot as plt
import nbformat
import pandas as pd

import benchlib
from benchlib import taxonomy
from benchlib.report import html, notebooks

os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # or ipykernel's debugger warns on import
for name in benchlib.__all__:
    getattr(benchlib, name)
for name in (
    "benchlib.cli",
    "benchlib.report.listings",
    "ipykernel.debugger",
    "matplotlib_inline.backend_inline",
    "pandas.io.formats.style",
    "scipy.stats",
):
    import_module(name)
taxonomy.weaknesses()
for name in html.templates().list_templates(["html"]):
    html.templates().get_template(name)

logging.getLogger("papermill").disabled = True  # a page that fails says why in one line
plt.switch_backend("agg")
pd.set_option("display.max_columns", 20)  # as in a kernel; pandas took this for a terminal
pd.Series([1]).plot(title="Load the fonts").figure.savefig(io.BytesIO())
plt.close("all")
notebooks.to_html(nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell("# Title")]))
gc.set_threshold(50_000)  # pages make many small objects, and few cycles
gc.freeze()  # or each fork's first collection would copy all of this memory
