"""What becomes of an exception that nobody expected: it fails one watch, and says whose it is."""

from islm_watch.check.model import Outcome
from islm_watch.errors import IslmWatchError

MESSAGE_LENGTH = 200  # an exception may quote a whole page


def fault_outcome(error: Exception, *, quote: bool = True) -> Outcome:
    """A bug of ours is no outage of the site: the watch is `broken`, and so its pages are kept."""
    is_bug = not isinstance(error, IslmWatchError | MemoryError)
    return Outcome("broken" if is_bug else "unavailable", describe_fault(error, quote=quote))


def describe_fault(error: Exception, *, quote: bool = True) -> str:
    """Names the place, for a bug report. Without `quote`, leaves out a text that may be secret."""
    if isinstance(error, IslmWatchError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there was not enough memory to read the page"
    message = f": {str(error)[:MESSAGE_LENGTH]}" if quote else ""
    details = f"{_place(error)} ({type(error).__name__}{message})"
    return f"a fault of islm-watch, not of the site; please report it: internal error{details}"


def _place(error: Exception) -> str:
    """The innermost line of ours that the exception passed through."""
    place, step = "", error.__traceback__
    while step:
        module = step.tb_frame.f_globals.get("__name__", "")
        if module.startswith("islm_watch."):
            place = f" in {module}, line {step.tb_lineno}"
        step = step.tb_next
    return place
