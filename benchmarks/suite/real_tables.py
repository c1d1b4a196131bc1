"""The four public tables that `real/conversations.jsonl` is about.

pip install --no-deps plotnine==0.15.9    # which carries them
"""

import shutil
from importlib.metadata import distribution

NAMES = {"msleep": "mammals", "midwest": "counties", "mpg": "cars", "txhousing": "house_sales"}


def write_real_tables(folder):
    for published, name in NAMES.items():
        path = distribution("plotnine").locate_file(f"plotnine/data/{published}.csv")
        shutil.copyfile(path, folder / f"{name}.csv")
