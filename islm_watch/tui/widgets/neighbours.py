"""How similar each segment of a wave is to the next."""

from textual.content import Content

from islm_watch.tui.draw.waves import neighbours, neighbours_summary
from islm_watch.tui.widgets.fitted import Fitted


class Neighbours(Fitted):
    BORDER_TITLE = "Similarity of neighbours"

    def compare(self, similarities: list[float], threshold: float) -> None:
        def lines(width: int) -> list[Content]:
            height = max(1, self.size.height - 1) if self.screen.has_class("-wide") else 1
            return neighbours(similarities, threshold, height, width)

        self.border_subtitle = neighbours_summary(similarities, threshold)
        self.show(lines)
