"""The root of the exception tree. Each message is written for the user and names its cause."""


class IslmWatchError(Exception):
    """Something that the user can put right; commands print it without a traceback."""


class PageError(IslmWatchError):
    """The document is no usable page, so the check is `unavailable`."""


class RuleError(IslmWatchError):
    """A selector, example or rule tree cannot be used, so the check is `broken`."""
