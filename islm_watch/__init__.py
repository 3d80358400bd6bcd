"""A web monitor that reads pages as typed records and repairs its own rules."""

__version__ = "0.2.0"
