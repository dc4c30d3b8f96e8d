"""An English verb's form in the other number, from LemmInflect."""

from functools import cache

SINGULAR_OF = {"are": "is", "am": "is", "'m": "is", "'re": "is", "were": "was"}
SINGULAR_OF |= {"have": "has", "'ve": "has", "do": "does"}
PLURAL_OF = {"is": "are", "'s": "are", "was": "were", "has": "have", "does": "do"}


@cache
def singular_form(verb: str) -> str:
    from lemminflect import getInflection  # slow to import

    listed = SINGULAR_OF.get(verb.replace("’", "'"))
    return listed or str(
        next(iter(getInflection(verb, "VBZ") if verb.isalpha() else ()), verb + "s")
    )


@cache
def plural_form(verb: str) -> str:
    from lemminflect import getLemma

    if listed := PLURAL_OF.get(verb.replace("’", "'")):
        return listed
    lemmas = getLemma(verb, "VERB") if verb.isalpha() and verb.endswith("s") else ()
    return str(next(iter(lemmas), verb.removesuffix("s")))


def number_of(verb: str) -> str:
    """For a verb that is known to show its number."""
    return "plur" if verb in SINGULAR_OF or plural_form(verb) == verb else "sing"


def is_adjective(word: str) -> bool:
    from lemminflect import getAllLemmas

    return "ADJ" in getAllLemmas(word)
