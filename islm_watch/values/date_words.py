"""The words of dates in a language: months, weekdays, and those of relative phrases."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeAlias

from islm_watch.values.cldr import Entry, language_of, split_tag
from islm_watch.values.folding import fold

Offset: TypeAlias = tuple[str, int]  # a unit, and how many of it from now

# Tried, by script, on a page that does not say what it is written in, or says it wrongly.
_LATIN = "de fr es pt it nl pl tr sv da no fi cs sk hu ro id ca hr sl lt lv et"
_OTHER_SCRIPTS = "ru uk bg sr el zh ja ko ar fa he th hi vi"
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_SHORT_UNITS = {
    "second": "s sec secs",
    "minute": "m min mins",
    "hour": "h hr hrs",
    "day": "d",
    "week": "w wk wks",
    "month": "mo mos",
    "year": "y yr yrs",
}
_ENGLISH = Entry(
    months={name: number for number, name in enumerate(_MONTHS.split(), 1)},
    weekdays=[day[:size] for day in _WEEKDAYS.split() for size in (3, 4, 5, 9)],
    frames={"#ago": -1, "in#": 1, "#from now": 1},
    spans={
        unit: [f"# {word}" for word in (unit, f"{unit}s", *short.split())]
        for unit, short in _SHORT_UNITS.items()
    },
)
# Ways to say "ago" that are as common as the one that CLDR has.
_OTHER_FRAMES = {
    "pt": "#atrás",
    "es": "#atrás",
    "id": "#lalu",
    "ar": "منذ#",
    "ru": "#тому назад",
    "uk": "#назад",
    "be": "#назад",
    "hi": "#पूर्व",
    "bn": "#পূর্বে",
    "fa": "#قبل",
}
_OTHER_HALVES = {"पूर्वाह्न": "am", "अपराह्न": "pm", "পূর্বাহ্ণ": "am", "অপরাহ্ণ": "pm"}
# Babel does not have these: 0 is today, -1 yesterday, and so on.
_DAYS = {
    0: "today,heute,aujourd'hui,hoy,hoje,oggi,vandaag,dzisiaj,dziś,dnes,idag,i dag,bugün,tänään,"
    "astăzi,hari ini,avui,danas,šiandien,šodien,täna,сегодня,сьогодні,сёння,днес,данас,σήμερα,今天,"
    "今日,本日,오늘,اليوم,امروز,היום,วันนี้,आज,hôm nay",
    -1: "yesterday,gestern,hier,ayer,ontem,ieri,gisteren,wczoraj,včera,igår,i går,dün,eilen,tegnap,"
    "kemarin,ahir,jučer,včeraj,eile,вчера,вчора,учора,јуче,χθες,昨天,昨日,어제,أمس,دیروز,אתמול,"
    "เมื่อวาน,hôm qua",
    -2: "day before yesterday,vorgestern,avant-hier,avant hier,anteayer,antes de ayer,anteontem,"
    "antes de ontem,l'altro ieri,l'altroieri,ieri l'altro,eergisteren,przedwczoraj,předevčírem,"
    "predvčerom,i förrgår,i forgårs,toissapäivänä,tegnapelőtt,alaltăieri,kemarin lusa,abans-d'ahir,"
    "prekjučer,позавчера,позавчора,онзи ден,προχθές,前天,一昨日,그저께,أول أمس,เมื่อวานซืน,hôm kia",
    -3: "大前天,一昨昨日",
    1: "tomorrow,morgen,demain,mañana,amanhã,domani,jutro,zítra,imorgon,i morgon,yarın,huomenna,"
    "завтра,明天,明日,내일",
    2: "day after tomorrow,übermorgen,après-demain,pasado mañana,depois de amanhã,dopodomani,"
    "overmorgen,pojutrze,pozítří,послезавтра,післязавтра,后天,後天,明後日,모레",
}
_NOW = "just now,moments ago,gerade eben,à l'instant,только что,刚刚,たった今,방금"
NAMED_MOMENTS: dict[str, Offset] = {
    **{fold(word): ("day", days) for days, words in _DAYS.items() for word in words.split(",")},
    **dict.fromkeys(_NOW.split(","), ("second", 0)),
    **{f"last {unit}": (unit, -1) for unit in ("week", "month", "year")},
}
_COUNTS = {
    "en": "one,a,an two three four five six seven eight nine ten eleven twelve",
    "de": "einem,einer zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
    "fr": "un,une deux trois quatre cinq six sept huit neuf dix onze douze",
    "es": "un,una dos tres cuatro cinco seis siete ocho nueve diez once doce",
    "pt": "um,uma dois,duas três quatro cinco seis sete oito nove dez onze doze",
    "it": "un,una,un' due tre quattro cinque sei sette otto nove dieci undici dodici",
    "nl": "een,één twee drie vier vijf zes zeven acht negen tien elf twaalf",
}
_SHORTEST_STEM, _SHORTEST_INFLECTED = 3, 6
LETTER = "a-zà-ɏͰ-ӿ"  # of the scripts that put spaces between words


def span_key(span: str) -> str:
    """A span of time with `#` for its count, and without spaces or full stops."""
    return span.replace(" ", "").replace(".", "")


@dataclass
class DateWords:
    months: Mapping[str, int]
    weekdays: frozenset[str]
    halves: Mapping[str, str]
    frames: Mapping[str, int]
    units: Mapping[str, str]  # by `span_key`
    uncounted: Mapping[str, Offset]
    counts: Mapping[str, int]
    is_foreign: bool

    def month(self, word: str) -> int | None:
        """Also in a grammatical case or a spelling that ends otherwise than CLDR's."""
        stems = (word[:-cut] for cut in (1, 2) if len(word) - cut >= _SHORTEST_INFLECTED)
        inflected = filter(None, map(self.months.get, stems))
        return self.months.get(word) or (next(inflected, None) if self.is_foreign else None)

    @cached_property
    def spellings(self) -> str:
        """All the words run together, to rule out a word at a glance."""
        tables = (self.months, self.weekdays, self.frames, self.units, self.counts, NAMED_MOMENTS)
        return " ".join(word for table in tables for word in table)


@lru_cache(maxsize=128)
def date_words(language: str | None) -> DateWords:
    """The language's words over the English ones, which turn up on pages of every language."""
    tongue = split_tag(language)[0]
    own = Entry() if tongue in ("", "en") else language_of(tongue)
    other_frame = {fold(_OTHER_FRAMES[tongue]): -1} if tongue in _OTHER_FRAMES else {}
    spans = [*_ENGLISH.spans.items(), *own.spans.items()]
    return DateWords(
        _with_stems(_ENGLISH.months) | _with_stems(own.months),
        frozenset([*_ENGLISH.weekdays, *own.weekdays]),
        own.halves | _OTHER_HALVES,
        _ENGLISH.frames | own.frames | other_frame,
        {span_key(span): unit for unit, texts in spans for span in texts},
        own.uncounted,
        dict(_counts("en")) | dict(_counts(tongue)),
        bool(own.months),
    )


def likely_languages(text: str) -> list[str]:
    is_latin = not re.search(r"[Ͱ-῿぀-퟿]", text)
    return (_LATIN if is_latin else _OTHER_SCRIPTS).split()


def _counts(tongue: str) -> Iterable[tuple[str, int]]:
    numbers = enumerate(_COUNTS.get(tongue, "").split(), 1)
    return ((word, number) for number, words in numbers for word in words.split(","))


def _with_stems(months: dict[str, int]) -> dict[str, int]:
    """Sites shorten months as they like, so add the stems that only one month has."""
    stems: dict[str, set[int]] = {}
    for name, number in months.items():
        for size in range(_SHORTEST_STEM, len(name)):
            stems.setdefault(name[:size], set()).add(number)
    return {stem: min(numbers) for stem, numbers in stems.items() if len(numbers) == 1} | months
