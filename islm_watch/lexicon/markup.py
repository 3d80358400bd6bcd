"""The words in which authors name the parts of a page, in tags, classes and roles."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Boilerplate: what stands around the content on every page of a site.
BOILERPLATE_TAGS = _words("nav footer aside header menu dialog")
BOILERPLATE_ROLES = _words(
    "navigation contentinfo complementary banner menu menubar dialog tablist"
)
BOILERPLATE = re.compile(
    r"nav(?![aey])|menu|footer|side-?bar|breadcrumb|paginat|pager|filter|facet|refine|dropdown"
    r"|modal|related|recommend|similar|carousel|cookie|consent|upsell|cross-?sell|recently"
    r"|mini-?cart",
    re.IGNORECASE,
)
NO_REGION = re.compile(r"\b(?:tag|category|has|with|no|js)-\S+")  # a topic, neighbour or script
AROUND_CONTENT = _words("nav menu footer sidebar cookie cookies modal")
OVERLAY = _words("overlay consent cookie cookies template")
CONTENT = _words("main content results result listing listings archive posts products search")
REMARKS = _words("review reviews comment comments")
ADVERT = _words("ad ads advert advertisement sponsored promo promoted")
PINNED = _words("sticky pinned announce announcement featured notice")
OUT_OF_SIGHT = _words("modal popover popup tooltip dialog dropdown preload")
FOR_SCREEN_READERS = re.compile(r"sr-only|hidden|offscreen|clipped|screen-?reader", re.IGNORECASE)
CONTROL = re.compile(r"btn|button|share", re.IGNORECASE)
WAITING = _words("spinner skeleton loading loader placeholder")
TROUBLE = _words("error danger maintenance outage")
CHALLENGE = re.compile(
    r"captcha|turnstile|challenge-(?:form|platform|stage|running)", re.IGNORECASE
)

# What a figure may be, other than the price to pay.
FIGURE_ROLES = {
    "former price": _words(
        """old was strike struck strikethrough through crossed original compare before previous rrp
        msrp mrp uvp former"""
    ),
    "instalment": _words("instalment installment instalments installments monthly financing emi"),
    "saving": _words("save saving savings"),
    "shipping": _words("shipping delivery postage ship"),
}
BEFORE_A_SALE = _words("regular list normal standard base retail")

# Redesigns swap these words for one another. The first of each is the name that a person would use.
SYNONYMS = {
    word: group.split()[0]
    for group in (
        "title headline heading name caption",
        "date time published pubdate datetime timestamp posted",
        "summary description desc excerpt snippet abstract intro dek",
        "author byline creator contributor authors",
        "price prices pricing cost amount",
        "category categories cat",
        "kicker overline eyebrow topline supertitle",
        "location place address locality",
        "shipping delivery postage ship",
        "id guid uuid",
        "link url href permalink",
        "availability stock inventory",
    )
    for word in group.split()
}
