"""The probes, signatures and word lists of `data/live.yaml`."""

from importlib.resources import files

import yaml

DATA = yaml.safe_load(files("benchlib").joinpath("data", "live.yaml").read_bytes())
