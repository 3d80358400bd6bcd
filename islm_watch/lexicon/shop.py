"""The words of product pages, in their markup and their text."""

import re


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"\n *", "", text), re.IGNORECASE)


# In classes, ids and other naming attributes, which run their words together as often as not.
PRICE = _pattern(r"price|preis|prix|precio|prezzo|pre[cç]o|prijs|\bpris|cen[ay]\b|cijen|fiyat|prc")
PAID = _pattern(
    r"sale|current|\bnow|\bour|final|special|deal|actual|\bnew|main|reduced|\bpay|promo"
)
FORMER = _pattern(r"""\bold|\bwas\b|compare|original|before|previous|\brrp|msrp|\buvp|crossed
    |strike|list ?price""")
USUAL = _pattern(r"regular|retail|(?:normal|standard|base) ?price")
OTHER_SUM = _pattern(r"""\bsav(?:e|ing)|shipping|\bship\b|deliver|instal+ment|monthly|financ|credit
    |unit ?price|price ?unit|\bper\b|\btax|\bexc?l?\b|warrant|insur|coupon|voucher
    |points|total|conver|\bused|\bfee""")
PRODUCT_BOX = _pattern(r"product|\bpdp|\bbuy|detail|purchase|offer|\bitem ?info")
OTHER_ITEMS = _pattern(r"""related|recommend|similar|carousel|upsell|cross ?sell|recently|accessor
    |sponsor|bundle|slider|swiper|\balso|compar(?:ison|e table)|suggest""")
STOCK = _pattern(r"stock|availab|inventory|sold ?out|dispon|verfuegbar|lieferbar")
BUY = _pattern(r"add ?(?:to|2)? ?(?:cart|basket|bag)|buy ?(?:now|button|btn)|(?:btn|button) ?buy")
VARIANT = _pattern(r"""swatch|variant|variation|\bsizes\b|\bcolou?rs\b
    |\b(?:size|colou?r) (?:list|select|pick|option|choo|item|button|tile)""")
BADGE = _pattern(r"badge|ribbon|\bflag\b|sticker|\blabel\b|\btag\b")
CHOSEN = _pattern(r"selected|\bactive|checked")
UNSEEN = _pattern(r"\bhid(?:e|den)\b|\bd none\b|invisible|modal|popover|popup|tooltip|dialog")
QUANTITY = _pattern(r"quantit|\bqty|\bmenge|cantidad")
LISTING_CONTROL = _pattern(r"paginat|pager|\bsort|facet")

# In the text beside a figure.
SAYS_PRICE = _pattern(
    r"price|preis|prix|precio|prezzo|preço|prijs|\bpris|cena|cijena|цена|價|价|価|가"
)
SAYS_NOW = _pattern(r"""\b(?:now|sale|our|deal|today|only|jetzt|nur|maintenant|ahora|ora|nu)\b
    |特價|售價|现价|特価|할인가|판매가""")
SAYS_FORMER = _pattern(r"""\b(?:was|rrp|msrp|m\.?r\.?p|uvp|statt|vorher|avant|antes|prima|conseillé
    |consigliato|recomendado|adviesprijs|list|regular|original|old|normal|retail|value|worth)\b
    |原[价價]|定[価價]|市價|정가|старая|původn|pôvodn""")
SAYS_OTHER_SUM = _pattern(r"""\b(?:sav(?:e|ings?)|off|spar(?:en|st)|économi\w+|ahorr\w+|risparmi\w*
    |shipping|delivery|postage|versand\w*|livraison|spedizione|envío|over|orders?|ab einem|dès
    |used|gebraucht|occasion|usat[oi]|open box|refurbished|deposit|coupon|voucher|gift card
    |approx\w*|total|estimate)\b|доставк|送料|運費|运费""")
SAYS_WITHOUT_TAX = _pattern(
    r"\b(?:ex[ck]?l?\.? ?(?:vat|tax|btw|mwst|moms)|bez (?:dph|vat)|netto|ht)\b"
)
SAYS_INCLUDED = _pattern(r"\b(?:in[ck]l?\w*|zzgl|plus|free|gratis|gratuite?|kostenlos\w*)\b|込")
SAYS_FROM = _pattern(r"\b(?:from|ab|desde|à partir de|da|vanaf|od|от|starting)\b")
PER_UNIT = _pattern(
    r"(?:/|\b(?:per|pro|je|le|al) )\s*(?:\d+ ?)?(?:k?g|m?l|lb|oz|count|kilo\w*|lit\w+)\b"
)
SAYS_OTHER_THING = _pattern(r"""\b(?:stores?|shops?|filiale|magasin|tienda|pick ?up|collect\w*|size
    |größe|taille|talla|colou?r|image|bild|imagen|immagine|photo|video|preview|service|option)\b""")
ITEM_NUMBER = _pattern(r"""\b(?:sku|ean|gtin|isbn|asin|upc|mpn|art(?:ikel)?\W{0,2}n(?:r|ummer)|réf
    |(?:item|product|model|part) (?:no|number|code|id))\b|артикул|商品(?:番号|编号|編號)""")
PRODUCT_ADDRESS = _pattern(r"/(?:dp|itm|ip|p|pd|item|prod\w*)/[^/?]|[-_]p-?\d{5}|product_?id=")
