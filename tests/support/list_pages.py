"""Small pages for mining: a site's usual furniture around any content."""

from islm_watch.page.parse import parse_html

URL = "https://example.org/"
_ADJECTIVES = ["Amber", "Brisk", "Copper", "Dusky", "Elm", "Frosted", "Gilded", "Hollow", "Ivory"]
_NOUNS = ["lantern", "kettle", "satchel", "compass", "blanket", "stool", "teapot"]


def title(n):
    return f"{_ADJECTIVES[n % 9]} {_NOUNS[n % 7]} for the {_NOUNS[n // 9 % 7]} shelf"


def titles(count):
    return [title(n) for n in range(count)]


def link(n):
    return f'<a href="/items/{n}">{title(n)}</a>'


def day(n):
    return f"2026-03-{n % 28 + 1:02}"


def price(n):
    return f"${11 + n * 7 % 80}.50"


def card(n, extra="", classes="card"):
    return (
        f'<div class="{classes}"><img src="/pictures/{n}.jpg"><h3>{link(n)}</h3>'
        f'<span class="price">{price(n)}</span>{extra}</div>'
    )


def each(write, numbers):
    return "".join(map(write, range(numbers) if isinstance(numbers, int) else numbers))


def page_of(content):
    menu = each(lambda n: f'<li><a href="/c/{n}">{_NOUNS[n % 7]}s {"ABCDE"[n // 7]}</a></li>', 30)
    filters = each(lambda n: f'<li><a href="?c={n}">{_ADJECTIVES[n]}</a> <i>({n + 3})</i></li>', 9)
    return parse_html(
        f'<html lang="en"><body><div class="top"><nav><ul>{menu}</ul></nav></div>'
        f'<div class="page"><div class="sidebar"><ul>{filters}</ul></div>'
        f"<div><h1>Workshop</h1>{content}</div></div>"
        f"<footer><ul>{menu.replace('/c/', '/help/')}</ul></footer></body></html>",
        URL,
    )
