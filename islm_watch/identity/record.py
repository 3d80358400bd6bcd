"""Moved to `islm_watch.identity`."""

from islm_watch.identity import Raw, Record, Values

__all__ = ["Raw", "Record", "Values"]
