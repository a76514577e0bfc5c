"""`hydra.compose`, without reading and merging the same files for every test."""

import pickle
import re
from functools import cache
from pathlib import Path

from hydra import compose as compose_afresh
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.override_parser.overrides_parser import OverridesParser

CHECKOUT = str(Path(__file__).parents[1])
CHOOSES_FILES = re.compile(r"[+~]*(experiment=|scale=|backend=|hydra|[\w/]+@)")


def compose(name, overrides, **options):
    # A test may edit a folder of its own, and stored settings are no file.
    edited = any(each.startswith("hydra.searchpath") and CHECKOUT not in each for each in overrides)
    if edited or "experiment=_stored_" in overrides:
        return compose_afresh(name, overrides, **options)
    choices = list(filter(CHOOSES_FILES.match, overrides))
    values = OverridesParser.create().parse_overrides([o for o in overrides if o not in choices])
    config = pickle.loads(_merged(name, *choices, **options))
    # This is how Hydra itself sets values in the merged files.
    ConfigLoaderImpl._apply_overrides_to_config(values, config)
    return config


@cache
def _merged(name, *choices, **options):
    return pickle.dumps(compose_afresh(name, list(choices), **options))
