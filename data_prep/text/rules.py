"""spaCy's attribute ruler, which gives UPOS and FEATS, in a fraction of its time.

It tries each rule on each token. Most rules read one token, so their matches can be remembered.
"""

from typing import Any

_OF_ONE_TOKEN = {"LOWER", "IS_SPACE", "TAG", "DEP"}  # all follow from its text, tag and label


def remember_matches(ruler: Any) -> None:
    single, others = (type(ruler.matcher)(ruler.vocab) for _ in range(2))
    for number, rule in enumerate(ruler.patterns):
        for pattern in rule["patterns"]:
            is_single = len(pattern) == 1 and set(pattern[0]) <= _OF_ONE_TOKEN
            (single if is_single else others).add(str(number), [pattern])
    known: dict[tuple[int, int, int], list[int]] = {}

    def match(document: Any) -> list[tuple[int, ...]]:
        found = others(document, allow_missing=True) if len(others) else []
        for place, token in enumerate(document):
            if (key := (token.lower, token.tag, token.dep)) not in known:
                alone = single(document[place : place + 1], allow_missing=True)
                known[key] = [rule for rule, _, _ in alone]
            found += [(rule, place, place + 1) for rule in known[key]]
        return sorted((int(ruler.vocab.strings[one[0]]), *one) for one in found)

    ruler.match = match
