"""Moved to `islm_watch.identity`."""

from islm_watch.identity import Change

__all__ = ["Change"]
