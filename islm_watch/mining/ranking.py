"""How much a candidate looks like the list that a page is there to show."""

from itertools import pairwise
from math import log

from islm_watch.mining.groups import Candidate
from islm_watch.mining.regions import furniture_of
from islm_watch.mining.survey import CONTROL, DIGIT, HEADING, IMAGE, LINK, Survey
from islm_watch.mining.waves import dice


WEIGHTS = {
    "count": 3.6,
    "text": 1.9,
    "furniture": -4.5,
    "likeness": 1.2,
    "slots": 2.8,
    "worst": 6.8,
    "record_tag": 2.7,
    "single": -5.6,
    "image": 2.5,
    "repetition": -2.4,
    "scattered": -1.8,
    "few": -3.7,
    "digit": 1.5,
    "link": 1.5,
}


class Ranker:
    def __init__(self, survey):
        self.survey = survey
        self.furniture = furniture_of(survey)

    def score(self, candidate):
        signals = self.signals(candidate)
        return sum(weight * signals[name] for name, weight in WEIGHTS.items())

    def signals(self, candidate: Candidate) -> dict[str, float]:
        s = self.survey
        c = s.contour
        heads, lasts = candidate
        n = len(heads)
        stops = [c.ends[last] for last in lasts]
        spans = list(zip(heads, stops))

        def sums(total):
            return [total[b] - total[a] for a, b in spans]

        def unions(sets):
            if heads is lasts:
                return [sets[h] for h in heads]
            out = []
            for a, b in spans:
                u = 0
                while a < b:
                    u |= sets[a]
                    a = c.ends[a]
                out.append(u)
            return out

        text, novel, pieces = sums(s.text), sums(s.novel_text), sums(s.pieces)
        sigs, slots = unions(s.signatures), unions(s.slots)
        logs = [log(5 + t) for t in novel]
        mean = sum(logs) / n
        sims = [dice(a, b) for a, b in pairwise(sigs)]
        slotsims = [dice(a, b) for a, b in pairwise(slots)]
        tag = c.tags[heads[0]]
        share = lambda bit: sum(1 for x in sigs if x & bit) / n
        widths = [len(c.elements[h]) if c.tags[h] == "tr" else 0 for h in heads]
        nslots = [max(x.bit_count(), min(w, p), 1) for x, w, p in zip(slots, widths, pieces)]
        nparents = len({c.parents[h] for h in heads})
        link = share(LINK)
        digit = share(DIGIT)
        return {
            "count": log(n),
            "few": 1 / n,
            "text": mean,
            "capped_text": sum(min(x, 5) for x in logs) / n,
            "total": log(5 + sum(novel)),
            "evenness": mean - log(5 + sum(novel) / n),
            "slots": sum(log(min(x, 6)) for x in nslots) / n,
            "single": sum(p <= 1 for p in pieces) / n,
            "repetition": sum(log(max(1, p / x)) for p, x in zip(pieces, nslots)) / n,
            "furniture": sum(self.furniture[h] for h in heads) / n,
            "likeness": sum(sims) / (n - 1),
            "worst": min(sims),
            "slot_likeness": sum(slotsims) / (n - 1),
            "link": link,
            "mixed_link": float(0 < link < 1),
            "digit": digit,
            "mixed_digit": float(0 < digit < 1),
            "heading": share(HEADING),
            "image": share(IMAGE),
            "control": share(CONTROL),
            "link_text": min(1, sum(sums(s.link_text)) / (1 + sum(text))),
            "novelty": (1 + sum(novel)) / (1 + sum(text)),
            "density": (1 + sum(text)) / (1 + s.text[stops[-1]] - s.text[heads[0]]),
            "runs": float(heads is not lasts),
            "parents": log(nparents),
            "scattered": nparents / n,
            "paths": log(len({s.paths[h] for h in heads})),
            "record_tag": float(tag in ("li", "tr", "article", "dt")),
            "field_tag": float(
                tag in ("td", "th", "p", "span", "dd", "b", "code", "font", "strong")
                and heads is lasts
            ),
            "group_tag": float(tag in ("ul", "ol", "section", "tbody")),
        }
