"""What people call fields, and the values and captions by which a field is told."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


# A word of the markup or of a link's path, and the name that it gives a field.
NAMES = {
    word: group.split()[0]
    for group in (
        "author authors byline user users username poster writer member members profile",
        "category categories cat section forum",
        "company companies employer organisation organization",
        "description desc",
        "location place locality city town region",
        "shipping ship delivery postage",
        "summary excerpt snippet abstract intro lede dek",
        "tags tag",
        "salary wage pay",
        "number num docket reference",
        "kicker overline eyebrow topline",
        *"""address area brand comments discount duration genre language rank rating replies reviews
        rooms score seller size source status subtitle time type venue version views votes
        year""".split(),  # noqa: SIM905
    )
    for word in group.split()
}
TITLES = _words("title name headline heading subject")
BYLINES = frozenset({"by", "posted by", "written by", "von", "de", "par", "por"})
# Words of markup that tell where a thing stands or how it looks, not what it is.
VAGUE = _words(
    """has item items list card post entry product result results row col column cell field box
    block wrap wrapper container inner outer content contents body main text txt link links value
    label data meta info detail details header footer top bottom left right center primary secondary
    small large medium mini micro base default normal muted bold light dark gray grey red blue green
    size color style font span div line inline icon btn button section element component module
    teaser article hidden visible mobile desktop only ellipsis nowrap clearfix true false test
    width height full spacing padding margin border underline relative offscreen page not with and
    the none align children styled attribute trigger"""
)
# What a field is, where most of its values are of this form.
FORMS = {
    "area": _pattern(r"\d\s?(?:m²|m2|qm|sq\.? ?(?:ft|m)|sqft|ft²|㎡|平米|平方|м²|кв\.? ?м|ha\b)"),
    "rooms": _pattern(r"\d[\s-]?(?:(?:bed)?rooms?|beds?|zi(?:mmer|\.)|pièces?|hab\b|комн|室)"),
    "time": _pattern(r"^\d\d?[:h]\d\d(?::\d\d)?(?: ?[ap]\.?m\.?| uhr)?(?: ?[-–].{4,10})?$"),
    "email": _pattern(r"^[\w.+-]+@[\w-]+\.[\w.]+$"),
    "phone": _pattern(r"^(?:\+\d|\(\d{2,4}\) ?\d|0\d{1,4}[ -]\d)[\d ()/-]{6,16}$"),
    "version": _pattern(r"^v?\d+\.\d+\.\d+(?:[-.+]\w+)*$|^v\d+(?:\.\d+)*$"),
    "size": _pattern(r"^\(?[\d.,]+ ?[kmg]i?b\)?$"),
    "percent": _pattern(r"^[-+−]?[\d.,]+ ?%$"),
    "year": _pattern(r"^\(?(?:19|20)\d\d\)?$"),
    "company": _pattern(
        r"\b(?:ltd|llc|inc|gmbh|plc|corp|s\.a|b\.v|ag|oy|ab)\b\.?$|公司|株式会社|ооо"
    ),
    "address": _pattern(
        r"^\d+ .*\b(?:st|street|road|rd|ave|avenue|lane|drive|blvd)\b"
        r"|(?:stra(?:ss|ß)e|str\.|weg) ?\d"
    ),
    "location": re.compile(
        r"^[A-Z][\w .'-]+, (?:[A-Z]{2}\b[ \d]*|[A-Z][a-z]+(?: [A-Z][a-z]+)?)$"
        r"|^\d{4,5} [A-ZÄÖÜ][a-zäöüß]"
    ),
    "number": re.compile(r"^(?:No\. ?|#)?(?=(?:\D*\d){3})[\dA-Z]+(?:[-/:. ][\dA-Za-z]{1,8}){1,4}$"),
}

INVITATION = _pattern(
    r"\W*(?:(?:read|learn|see|show|view|find out) (?:more|details|article|post|job|product)|more"
    r"|continue reading|details|apply(?: now)?|add to (?:cart|basket|bag)|buy now|weiterlesen|mehr"
    r"|lire la suite|en savoir plus|leer más|leia mais|подробнее|阅读全文|查看详情|続きを読む)\W*"
)
COUNTED = _pattern(
    r"(?<![a-z])(?:views?|hits?|reads|visits?|clicks?|comments?|repl(?:y|ies)|answers?|posts|likes?"
    r"|(?:up)?votes?|points?|score|stars?|stargazers|forks?|watchers|followers|downloads?|reviews?"
    r"|ratings|bids?|shares|sold|aufrufe|zugriffe|kommentare?|antworten|bewertungen|vues?"
    r"|commentaires?|réponses?|avis|vistas|visitas|comentarios?|respuestas|visualizações"
    r"|comentários?)(?![a-z])"
    r"|просмотр|комментар|отзыв|浏览|阅读|点击|评论|回复|点赞|閲覧|コメント|조회|댓글|추천"
)
RESULTS = _pattern(r"points?|score|stars?|sold")  # under a header, they are what a table is about
# The whole label, since a title or a firm's name may well begin with such a word.
TOTAL = _pattern(
    r"(?:grand )?total[es]?|sum|overall|gesamt(?:summe)?|insgesamt|summe|total général|totaal"
    r"|totalt|summa|razem|ogółem|celkem|összesen|yhteensä|toplam|итого|всего|разом|σύνολο"
    r"|[合总總][计計]|합계|المجموع"
)
