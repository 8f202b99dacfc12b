"""A choice of `holdings import`. It is apart from the models, which the command line would else load for --help."""

from enum import StrEnum


class Stands(StrEnum):
    """Whether holdings.csv shows the account before a history's trades, or after them."""

    BEFORE = "before"
    AFTER = "after"
