"""The story told in the dashboard."""

from collections.abc import Callable, Iterator
from contextlib import closing
from threading import Event, Thread

from islm_watch.demo.director import Director, Finding
from islm_watch.demo.stage import Stage
from islm_watch.demo.story import SCENES
from islm_watch.errors import IslmWatchError
from islm_watch.tui.app import Dashboard

READING_SECONDS = 3.3  # for one line, after its check is in; the whole story stays under a minute
ENDING = "The end. Enter opens a watch, r shows the repairs, q quits."


def show_in_dashboard(stage: Stage) -> int:
    """Until the user quits. Returns the dashboard's exit status."""
    director = Director(stage)
    director.await_daemon()
    app = Dashboard(stage.config, stage.db)
    teller = Thread(target=_tell, args=(director, app.narrate), daemon=True)
    teller.start()
    try:
        app.run()
    finally:
        director.stopped.set()
        teller.join()
    return app.return_code or 0


def _tell(director: Director, narrate: Callable[[str], None]) -> None:
    try:
        with closing(director.play()) as story:
            _pace(_lines(story), narrate, director.stopped)
    except IslmWatchError as error:
        narrate(f"Sorry, {error}.")


def _lines(story: Iterator[str | Finding]) -> Iterator[str]:
    """The dashboard shows most findings itself, but a repair is over in one check."""
    scene = 0
    for event in story:
        if isinstance(event, str):
            yield f"{scene}/{len(SCENES)} {event}" if scene else event
            scene += 1
        elif event.status == "repaired":
            yield f"Repaired: {event.details[0]}; {event.summary}."
    yield ENDING


def _pace(lines: Iterator[str], narrate: Callable[[str], None], stopped: Event) -> None:
    narrate(next(lines))
    for line in lines:
        if stopped.wait(READING_SECONDS):
            return
        narrate(line)
