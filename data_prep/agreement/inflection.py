"""An English present-tense verb's form in the other number."""

import re

_IRREGULAR_SINGULAR = {"are": "is", "am": "is", "'m": "is", "'re": "is", "have": "has"}
_IRREGULAR_SINGULAR |= {"'ve": "has", "do": "does", "quiz": "quizzes"}
_IRREGULAR_PLURAL = {"is": "are", "'s": "are", "has": "have", "does": "do", "quizzes": "quiz"}
_IRREGULAR_PLURAL |= {f"{stem}s": stem for stem in ("ache", "cache", "belie", "underlie", "untie")}
_IRREGULAR_PLURAL |= {f"{stem}es": stem for stem in ("focus", "bias", "bus", "echo", "veto")}


def singular_form(verb: str) -> str:
    if irregular := _IRREGULAR_SINGULAR.get(verb.replace("\u2019", "'")):
        return irregular
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if re.search(r"(s|x|z|ch|sh|[^o]o)$", verb) else "s")


def plural_form(verb: str) -> str:
    if irregular := _IRREGULAR_PLURAL.get(verb.replace("\u2019", "'")):
        return irregular
    if re.search(r"..ies$", verb):
        return verb[:-3] + "y"
    return verb[:-2] if re.search(r"(ss|x|zz|tz|ch|sh|go|do)es$", verb) else verb.removesuffix("s")
