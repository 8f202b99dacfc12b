from tests.support.lake import sihwang

__all__ = ["sihwang"]
