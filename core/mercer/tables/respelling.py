"""One category that was typed in several ways, as "Male", "male" and "MALE." are."""

from collections import defaultdict
from collections.abc import Mapping

from mercer.errors import Notice
from mercer.tables.spelling import fold, listing, quote

_LONGEST_CODE = 2


def respell(column: str, counts: Mapping[str, float]) -> tuple[dict[str, str], list[Notice]]:
    """The commonest spelling for each rarer one, unless letter case may mean something here."""
    by_meaning = defaultdict(list)
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        by_meaning[fold(text)].append(text)
    groups = [group for group in by_meaning.values() if len(group) > 1]
    if not groups:
        return {}, []
    subject = f"Column {quote(column)} has values that are spelt nearly alike: {listing(groups, 3)}"
    are_codes = max(map(len, counts)) <= _LONGEST_CODE  # As "a" and "A" are, or "AaBb" and "aabb".
    if are_codes or not all(_is_plainly_cased(text) for group in groups for text in group):
        message = f"{subject}. They look like codes, and were kept apart."
        return {}, [Notice(code="similar_spellings", message=message)]
    usual = {rarer: commonest for commonest, *others in groups for rarer in others}
    message = f"{subject}. Each list was taken as its first."
    return usual, [Notice(code="merged_spellings", message=message)]


def _is_plainly_cased(text: str) -> bool:
    return all(word.isupper() or word[1:] == word[1:].lower() for word in _words(text))


def _words(text: str) -> list[str]:
    return "".join(letter if letter.isalpha() else " " for letter in text).split()
