"""Draw a Textual screen as a PNG, cell by cell, so that wide characters stay in their columns."""

from functools import cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.style import Style
from textual.app import App

CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, BASELINE = 9, 19, 15, 14
MARGIN = 10
COLOURS = 128
BRAILLE = range(0x2800, 0x2900)
BRAILLE_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
BOX_DRAWING = range(0x2500, 0x25A0)


def save_picture(app: App, path: Path) -> None:
    screen = app.screen
    update = screen._compositor.render_update(full=True, screen_stack=app._background_screens)
    width, height = app.size
    size = (width * CELL_WIDTH + 2 * MARGIN, height * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, app.current_theme.background)
    draw = ImageDraw.Draw(image)
    cells = list(_cells(update.strips))
    for x, y, char, style in cells:
        box = (x, y, x + CELL_WIDTH * cell_len(char) - 1, y + CELL_HEIGHT - 1)
        draw.rectangle(box, _colours(style)[1])
    for x, y, char, style in cells:
        _glyph(draw, x, y, char, style)
    image.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1).save(path, optimize=True)


def _cells(rows):
    for number, strips in enumerate(rows):
        x = MARGIN
        for segment in (segment for strip in strips for segment in strip):
            for char in segment.text:
                if cell_len(char):
                    yield x, MARGIN + number * CELL_HEIGHT, char, segment.style or Style()
                    x += CELL_WIDTH * cell_len(char)


def _colours(style):
    pair = [tuple(c.get_truecolor()) if c else (0, 0, 0) for c in (style.color, style.bgcolor)]
    return pair[::-1] if style.reverse else pair


def _glyph(draw, x, y, char, style):
    colour = _colours(style)[0]
    if ord(char) in BRAILLE:
        for bit, (across, down) in enumerate(BRAILLE_DOTS):
            if ord(char) >> bit & 1:
                left, top = x + 1 + across * 4, y + 1 + round(down * CELL_HEIGHT / 4)
                draw.rectangle((left, top, left + 1, top + 2), colour)
    elif cell_len(char) == 2:
        font = _font("NotoSansCJK-Regular.ttc", FONT_SIZE + 1)
        draw.text((x + CELL_WIDTH, y + BASELINE + 1), char, colour, font, anchor="ms")
    else:
        is_box = ord(char) in BOX_DRAWING  # a size larger, so that its lines meet the next cell's
        name = "DejaVuSansMono-Bold.ttf" if style.bold and not is_box else "DejaVuSansMono.ttf"
        draw.text((x, y + BASELINE), char, colour, _font(name, FONT_SIZE + is_box), anchor="ls")


@cache
def _font(name, size):
    return ImageFont.truetype(name, size)
