"""The older way to reach `show_config`."""

from braze._reports.config import show_config as show

__all__ = ["show"]
