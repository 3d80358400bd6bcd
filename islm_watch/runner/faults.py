"""Words for an exception that nobody expected, fit for a watch's `reason`."""

from islm_watch.errors import IslmWatchError

MESSAGE_LENGTH = 200  # an exception may quote a whole page


def describe_fault(error: Exception, *, quote: bool = True) -> str:
    """Names the place, for a bug report. Without `quote`, leaves out a text that may be secret."""
    if isinstance(error, IslmWatchError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there was not enough memory to read the page"
    message = f": {str(error)[:MESSAGE_LENGTH]}" if quote else ""
    return f"internal error{_place(error)} ({type(error).__name__}{message})"


def _place(error: Exception) -> str:
    """The innermost line of ours that the exception passed through."""
    place, step = "", error.__traceback__
    while step:
        module = step.tb_frame.f_globals.get("__name__", "")
        if module.startswith("islm_watch."):
            place = f" in {module}, line {step.tb_lineno}"
        step = step.tb_next
    return place
