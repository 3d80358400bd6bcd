"""Network errors in plain words."""

import errno
import socket
import ssl
from collections.abc import Iterator

import httpx

NETWORK_ERRORS = (httpx.HTTPError, OSError, UnicodeError)

_OS_ERRORS = {
    errno.ECONNREFUSED: "the connection to {peer} was refused",
    errno.ECONNRESET: "{peer} reset the connection",
    errno.ENETUNREACH: "the network is unreachable from here",
    errno.EHOSTUNREACH: "there is no route to {peer}",
    errno.ETIMEDOUT: "the connection to {peer} timed out",
}


def cause_of(error: Exception, peer: str) -> str:
    """`peer` names what we connected to: the site's host, or the proxy."""
    for cause in _chain(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"the TLS certificate is not trusted ({cause.verify_message}); "
                "for a private CA, set `verify` to its certificate file"
            )
        if isinstance(cause, ssl.SSLError) and getattr(cause, "reason", None):
            return f"TLS with {peer} failed: {cause.reason.replace('_', ' ').lower()}"
        if isinstance(cause, socket.gaierror):
            return f"the name of {peer} was not found in DNS"
        if isinstance(cause, OSError) and cause.errno in _OS_ERRORS:
            return _OS_ERRORS[cause.errno].format(peer=peer)
    return _protocol_cause(error, peer)


def _protocol_cause(error: Exception, peer: str) -> str:
    detail = str(error)
    if isinstance(error, httpx.ProxyError):
        return f"the proxy refused the request: {detail}"
    if isinstance(error, httpx.LocalProtocolError):
        # Its message would quote the header's value.
        return "the request cannot be sent: its method or a header is not valid HTTP"
    if "complete message body" in detail:
        return f"the page was cut off: {peer} closed the connection before its end"
    if isinstance(error, httpx.RemoteProtocolError) and "disconnected" not in detail:
        return f"the answer of {peer} is not valid HTTP"
    if f"[Errno {errno.ECONNREFUSED}]" in detail:  # for each of the host's addresses
        return _OS_ERRORS[errno.ECONNREFUSED].format(peer=peer)
    if isinstance(error, httpx.ConnectError | OSError | UnicodeError):
        return f"cannot connect to {peer}" + (f": {detail}" if detail else "")
    return f"{peer} closed the connection without a complete answer"


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        if isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        else:
            error = error.__cause__ or error.__context__
