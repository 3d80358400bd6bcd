"""One attempt to hand an alert to a destination."""

import asyncio

from islm_watch.alerts.message import body_text
from islm_watch.alerts.model import Alert, DeliveryError, NoAnswerError
from islm_watch.config.model import Destination
from islm_watch.config.secrets import UnsetVariableError
from islm_watch.serial import to_json

# Seconds for one attempt. A mail server greets slowly on purpose, and a script may do real work.
TIMEOUTS = {"webhook": 10.0, "apprise": 30.0, "command": 30.0}


async def send(destination: Destination, alert: Alert) -> None:
    """Raises `DeliveryError`."""
    seconds = destination.timeout or TIMEOUTS[destination.kind]
    try:
        await _send(destination, alert, seconds)
    except TimeoutError as error:
        raise NoAnswerError(f"no answer within {seconds:g} s") from error
    except UnsetVariableError as error:
        raise DeliveryError(str(error)) from error


async def _send(destination: Destination, alert: Alert, seconds: float) -> None:
    # Each sender is imported when it is used, and before its time begins to run.
    if destination.kind == "webhook":
        from islm_watch.alerts.webhook import post

        attempt = post(destination, payload(alert), alert.id)
    elif destination.kind == "command":
        from islm_watch.alerts.command import run

        attempt = run(destination, payload(alert))
    else:
        from islm_watch.alerts.services import notify

        attempt = notify(destination, alert)
    await asyncio.wait_for(attempt, seconds)


def payload(alert: Alert) -> bytes:
    """A webhook's body, and a command's input."""
    changes = [
        {"id": e.id, "kind": e.kind, "key": e.key, "old": e.old, "values": e.values}
        for e in alert.events
    ]
    body = {
        "id": alert.id,
        "kind": "changes" if changes else "health",
        "watch": alert.watch,
        "url": alert.url,
        "checked_at": alert.checked_at,
        "status": alert.status,
        "reason": alert.reason,
        "changes": changes,
        "health": alert.health,
        "title": alert.message.title,
        "text": body_text(alert.message),
    }
    return to_json(body).encode() + b"\n"
