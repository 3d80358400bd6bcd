"""The story told in the dashboard."""

from collections.abc import Callable
from contextlib import closing
from threading import Thread

from islm_watch.demo.director import Director
from islm_watch.demo.findings import Finding
from islm_watch.demo.stage import Stage
from islm_watch.demo.story import SCENES
from islm_watch.errors import IslmWatchError
from islm_watch.tui.app import Dashboard

READING_SECONDS = 3.5  # for one line, after its check is in; the whole story stays under a minute
ENDING = "That is the story. Open a watch to see its records, changes and repairs; q quits."


def show_in_dashboard(stage: Stage) -> int:
    """Until the user quits. Returns the dashboard's exit status."""
    app, director = Dashboard(stage.config, stage.db), Director(stage)
    teller = Thread(target=_tell, args=(director, app.narrate), daemon=True)
    teller.start()
    try:
        app.run()
    finally:
        director.stopped.set()
        teller.join()
    return app.return_code or 0


def _tell(director: Director, narrate: Callable[[str], None]) -> None:
    scene = 0
    try:
        with closing(director.play()) as story:
            for event in story:
                if isinstance(event, Finding):
                    continue  # the dashboard shows it
                if scene and director.stopped.wait(READING_SECONDS):
                    return
                narrate(f"{scene}/{len(SCENES)}  {event}" if scene else event)
                scene += 1
        director.stopped.wait(READING_SECONDS)
        narrate(ENDING)
    except IslmWatchError as error:
        narrate(f"Sorry, {error}.")
