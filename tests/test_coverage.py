"""docs/coverage.rst says what the code does."""

import re
import runpy
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def read_page():
    places = {}
    for title, body in re.findall(
        r"^(numpy\S*)\n-+\n(.*?)(?=^numpy|\Z)", (DOCS / "coverage.rst").read_text(), re.M | re.S
    ):
        for place, names in re.findall(r"\* - (\w+) \(\d+\)([^*]*)", body):
            places |= {f"{title}.{name}": place for name in re.findall(r"``(\w+)``", names)}
    return places


def test_the_page_is_current():
    """Only names that both have are compared, since the page may have been made with another NumPy."""
    survey = runpy.run_path(str(DOCS / "make_coverage.py"))["survey"]
    actual = {f"{title}.{name}": place for title, places in survey() for name, place in places.items()}
    listed = read_page()
    common = actual.keys() & listed.keys()
    assert len(common) > 0.9 * len(actual)
    assert {name for name in common if actual[name] != listed[name]} == set(), "run docs/make_coverage.py"
