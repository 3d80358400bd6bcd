"""Stock phrases and schema.org's values."""

import re
from functools import cache

from islm_watch.values.folding import fold
from islm_watch.values.model import Availability

# These only promise stock, so there is none now.
_PROMISES = """
        |(?:coming|back|available|arriving|restocking|in stock)(?: back| again)? (?:soon|shortly)
        |awaiting (?:stock|delivery)|join (?:the )?wait(?:ing)? list
        |(?:bald|demnächst|in kürze) (?:wieder )?(?:verfügbar|lieferbar|erhältlich|da|auf lager)
        |bientôt (?:de retour|disponible|en stock)
        |(?:de retour|disponible) (?:bientôt|prochainement)
        |en (?:cours de )?réapprovisionnement|próximamente|disponible pronto|pronto disponible
        |(?:disponível )?em breve$|(?:presto|prossimamente|di nuovo presto) disponibile
        |disponibile (?:a breve|presto)|in arrivo|prossimamente
        |binnenkort (?:weer )?(?:leverbaar|beschikbaar|verkrijgbaar|op voorraad)
        |wkrótce (?:dostępn[ya]|w sprzedaży)|dostępn[ya] wkrótce|(?:již )?brzy (?:skladem|v prodeji)
        |kommer snart|snart (?:i|på) lager|tulossa pian|yakında(?: stokta)?|segera hadir
        |скоро в (?:продаже|наличии)|ожидается(?: поступление)?|очікується|скоро в наявності
        |近日(?:入荷|発売)|入荷予定|即将(?:到货|上市|开售)|即將(?:到貨|上市|開賣)|補貨中|补货中
        |입고 예정|출시 예정
        |sắp (?:có hàng|về)"""
# What a button says where the thing can be bought.
_BUYING = """add to (?:my |your )?(?:shopping )?(?:cart|basket|bag|trolley)|buy (?:it )?now|^buy$
        |in den (?:warenkorb|einkaufswagen)|(?:jetzt |^)kaufen$|au panier|^acheter$|a la cesta
        |al carr(?:ito|ello|o)|^comprar(?: ahora| agora)?$|ao carrinho|^acquista(?: ora)?$
        |in (?:mijn |de |het )?winkel(?:wagen|mand)(?:je)?|do koszyka|kup teraz|do košík[ua]
        |^koupit$
        |lägg i (?:varu|kund)(?:korg|vagn)(?:en)?|^köp$|læg i kurv|legg i handlekurv|^kjøp$
        |ostoskoriin
        |v košarico|u košaricu|u korpu|lisa ostukorvi|pievienot grozam|į krepšelį|в количката
        |sepete ekle|kosárba|adaugă în coș|в корзину|^купить$|^купити$|до кошика|στο καλάθι
        |カートに(?:入|追)
        |かごに(?:入|追)|加入购物车|加入購物車|立即购买|立即購買|장바구니 담기|구매하기|thêm vào giỏ
        |mua ngay
        |(?:إلى |لل|الى )(?:ال)?سلة|به سبد|הוספה לסל|ใส่(?:ตะกร้า|รถเข็น)"""
# In order of precedence, since "not in stock" holds "in stock". A space also matches none, `_` or
# `-`, which covers schema.org's `InStock` and the class names of shops.
_PHRASES: dict[Availability, str] = {
    "preorder": """pre order(?:s|ed)?|pre sale|vorbestell(?:en|bar|ung)|précommande|preventa
        |pré venda|preordine|przedsprzedaż|предзаказ|予約受付中|予約商品|预售|預購|예약 판매""",
    "backorder": """back order(?:ed)?|made to order|nachbestellt|im rückstand|sur commande
        |bajo pedido|sob encomenda|su ordinazione|na zamówienie|под заказ|取り寄せ""",
    "out_of_stock": """out of stock|sold out|unavailable|discontinued|no stock|^reserved$
        |0 (?:in stock|left|available)|(?:in )?stock: 0
        |(?:not|no longer|isn't) (?:(?:currently|yet|now) )?(?:in stock|available)
        |(?:notify|e mail|tell|alert) me when (?:\\w+ ){0,3}?(?:available|in stock)|ausverkauft
        |vergriffen|nicht (?:mehr )?(?:auf lager|verfügbar|lieferbar|vorrätig)
        |rupture(?: de stock)?|épuisée?|indisponible|(?:non|pas|plus) (?:disponible|en stock)
        |hors stock|agotad[oa]|sin (?:stock|existencias)|no (?:está )?disponible|esgotad[oa]
        |indisponível|não disponível|(?:fora de|sem) estoque|esaurit[oa]|non disponibile
        |uitverkocht|niet (?:meer )?(?:op voorraad|leverbaar|beschikbaar)|niedostępn[ya]
        |brak w magazynie|wyprzedane|vyprodáno|není skladem|slutsåld|slut i lager
        |(?:ej|inte) i lager|udsolgt|utsolgt|ikke på lager|ei varastossa|tükendi|stokta yok
        |(?:нет|не) в наличии|распродано|немає в наявності|在庫なし|在庫切れ|在庫がありません
        |売り?切れ?|品切れ?|完売|入荷待ち|缺货|缺貨|无货|無貨|没有货|售罄|售完|품절|재고 없음
        |hết hàng|stok habis|loppuunmyyty|tilapäisesti loppu|elfogyott|nincs (?:raktáron|készleten)
        |stoc epuizat|indisponibil|vypredan[éýá]|nedostupn[éýá]|nie je (?:na sklade|skladom)
        |(?:není|nie je) (?:v prodeji|v predaji|dostupn[ýéá])|(?:prodej|predaj) (?:u|s)konč\\w+
        |no longer (?:sold|for sale|stocked)|(?:listing|sale|auction) (?:has |was )?ended
        |fuera de stock|fuori stock|niet meer verkrijgbaar|chwilowo niedostępn[ya]|ni na zalogi
        |nije dostupno|nema na (?:stanju|zalihi)|rasprodano|läbi müüdud|pole (?:hetkel )?saadaval
        |izpārdots
        |nav pieejams|išparduota|снят с продажи|販売終了|已下架|판매 종료
        |nicht mehr erhältlich|εξαντλήθηκε
        |изчерпан|няма наличност|غير متوفر|نفدت الكمية|ناموجود|אזל (?:מה|ה)?מלאי
        |(?:אינו|לא|חסר) במלאי|สินค้าหมด"""
    + _PROMISES,
    "in_stock": """in stock|available(?: now| online)?|limited (?:availability|stock)|low stock
        |only \\d+ (?:left(?: in stock)?|available)
        |\\d+ (?:left(?: in stock)?|in stock|available)|few left|online only|in store only
        |ready to ship|auf lager|(?:sofort )?(?:lieferbar|verfügbar)|vorrätig|en stock
        |disponible|en existencias?|em estoque|em stock|disponível|disponibile
        |disponibilità immediata|op voorraad|leverbaar|dostępn[ya]|w magazynie|skladem|i lager
        |på lager|varastossa|stokta(?: var)?|(?:есть )?в наличии|в наявності|在庫あり|在庫有り?
        |残り\\d+点|残りわずか|有货|有貨|现货|現貨|재고 있음|còn hàng|raktáron|készleten|în stoc
        |skladom|na sklade|na zalogi|na stanju|laos|tersedia
        |в наличност|διαθέσιμο|متوفر|במלאי|มีสินค้า""",
}
_LETTER = "a-zà-ɏа-ї"
_SCHEMA = re.compile(r"^(?:https?://)?(?:www\.)?schema(?:\.org/|:)")
# Beside "in stock", these put it off or deny it: "back in stock on 3 May", "available from June".
_HEDGE = re.compile(
    r"\b(?:not|never|when|soon|until|will|expected|again|if|nicht|bald|demnächst|wieder|bientôt"
    r"|pas|no|não|niet|nie|нет|не)\b|(?:available|stock) (?:from|on|in \d)"
    r"|(?:bar|lager) (?:ab|in \d)|à partir|a partir"
)
_COUNT = re.compile(
    r"\(\d+[^()]{0,20}\)|^(?:availability|stock|status): |currently|temporarily|derzeit"
)


def read_availability(text: str) -> Availability | None:
    """None for a text with no stock phrase, or with one that is hedged or contradicted."""
    text = _SCHEMA.sub("", fold(text))
    for state, pattern in _patterns().items():
        if not pattern.search(text):
            continue
        if state == "in_stock":
            return None if _HEDGE.search(text) else state
        if state == "out_of_stock":
            return None if "in stock" in pattern.sub("", text) and "back in" not in text else state
        return None if _patterns()["out_of_stock"].search(text) else state
    return "in_stock" if is_buy_phrase(text) and not _HEDGE.search(text) else None


def is_buy_phrase(text: str) -> bool:
    """Whether the text holds what a button says that puts a thing in the cart."""
    return bool(_compile(_BUYING).search(fold(text)))


def is_stock_phrase(text: str) -> bool:
    """Whether the whole text is one, give or take a label or a count."""
    text = _COUNT.sub("", _SCHEMA.sub("", fold(text))).strip(" .!✓✔✗•")
    return any(pattern.fullmatch(text) for pattern in _patterns().values())


@cache
def _patterns() -> dict[Availability, re.Pattern[str]]:
    return {state: _compile(phrases) for state, phrases in _PHRASES.items()}


@cache
def _compile(phrases: str) -> re.Pattern[str]:
    choices = re.sub(r"\n +", "", phrases).replace(" ", "[-_ ]?")
    return re.compile(rf"(?<![{_LETTER}\d])(?:{choices})(?![{_LETTER}\d])")
