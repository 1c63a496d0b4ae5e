"""The terms that the window and the manual use, from the one page that defines them."""

import re
from functools import cache

from forgetlab_engine.errors import ForgetlabError, suggest
from forgetlab_resources import FOLDER

SCHEME = "glossary"
PAGE = FOLDER / "glossary.md"


@cache
def definitions() -> dict[str, str]:
    entries = re.findall(r"^## (.+)\n\n((?:.+\n)+)", PAGE.read_text("utf-8"), re.MULTILINE)
    return {term: " ".join(text.split()) for term, text in entries}


def term_named(typed: str) -> str:
    terms = {term.lower(): term for term in definitions()}
    if (wanted := typed.strip().lower().replace("_", " ")) not in terms:
        raise ForgetlabError(f"The glossary has no term '{typed}'. {suggest(wanted, terms)}")
    return terms[wanted]


@cache
def terms_in(text: str) -> list[str]:
    return [term for term in definitions() if re.search(rf"\b{term}s?\b", text, re.IGNORECASE)]
