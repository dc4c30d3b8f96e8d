"""From the value of `--language`, and any bounds, to a language."""

from dataclasses import replace

from data_prep.dyck.generated import GeneratedLanguage
from data_prep.dyck.grammars import GRAMMARS
from data_prep.dyck.language import Language
from data_prep.dyck.variants import Variant
from data_prep.errors import InputError
from data_prep.user_code import is_users

LANGUAGES = ("dyck", *GRAMMARS)


def check_language(name: str, variant: Variant) -> None:
    if name not in LANGUAGES and not is_users(name):
        raise InputError(
            f"--language must be one of {', '.join(LANGUAGES)} or MODULE:NAME, not {name!r}"
        )
    if name != "dyck" and not replace(variant, max_length=0, max_depth=0).is_papers:
        raise InputError("--type-weights and the bounds on distance apply to --language dyck only")


def language_named(name: str, variant: Variant) -> Language:
    check_language(name, variant)
    if name == "dyck":
        return variant
    return GeneratedLanguage(name, variant.base, variant.max_length, variant.max_depth)
