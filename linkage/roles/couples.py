"""Files with a row for each couple or household, where the head's columns are the person's."""

from dataclasses import replace

from linkage.roles.headers import header_words, read_header
from linkage.roles.sample import Sampled
from linkage.roles.vocabulary import HEAD

_NAMES = {"name", "full_name", "first_name", "last_name"}
_MARKS = (("m", "w"), ("h", "w"), ("m", "f"), ("g", "b"), ("h", "s"))
"""Man and wife, husband and wife, male and female, groom and bride, head and spouse."""


def with_head_as_person(columns: list[Sampled]) -> list[Sampled]:
    """The columns, with headers read again where they tell a head's facts from a partner's."""
    heads, partners = _marked_by_letters(columns)
    for column in columns:
        words = header_words(column.name)
        if column.header.meaning == "other" and HEAD.intersection(words):
            heads[column] = " ".join(
                word for word in words if word not in {*HEAD, "hh", "household"}
            )
    own = {column.header.meaning for column in columns if column not in {*heads, *partners}}
    told = {read_header(name).meaning for name in heads.values()}
    # A file that names or numbers its own people gives the head's name only as a household's.
    theirs = told & _NAMES and not own & {*_NAMES, "relationship", "line"} and not own & told - {""}

    def reread(column: Sampled) -> Sampled:
        if column in heads and theirs:
            return replace(column, read_as=read_header(heads[column]))
        if column in heads or column in partners:
            return replace(column, read_as=replace(column.header, meaning="other"))
        return column

    return list(map(reread, columns))


def _marked_by_letters(columns: list[Sampled]) -> tuple[dict[Sampled, str], list[Sampled]]:
    """Of mlast and wlast, or first_h and first_w: the head's, unmarked, and the partner's."""
    named = {"".join(header_words(column.name)): column for column in columns}
    for his, hers in _MARKS:
        for form in ("{mark}{stem}", "{stem}{mark}"):
            stems = {stem for name in named for stem in (name[1:], name[:-1])}
            pairs = {
                stem: (named[one], named[other])
                for stem in sorted(stems)
                if (one := form.format(mark=his, stem=stem)) in named
                and (other := form.format(mark=hers, stem=stem)) in named
            }
            # Alone, mname and fname are a middle and a first name.
            meanings = {read_header(stem).meaning for stem in pairs}
            if meanings & (_NAMES if hers == "w" else _NAMES - {"name"}):
                heads = {head: stem for stem, (head, _) in pairs.items()}
                return heads, [partner for _, partner in pairs.values()]
    return {}, []
