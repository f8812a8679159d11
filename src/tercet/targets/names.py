"""The names of the columns that hold each class's probability."""

from collections.abc import Iterable
from itertools import count


def probability_names(
    labels: Iterable[object], most_bytes: int | None = None, taken: Iterable[str] = ()
) -> list[str]:
    """`probability_<class>`, with `_2`, `_3`... after a name that another would hide.

    Spreadsheets and databases take AA and Aa for one name, and PostgreSQL cuts a long one short.
    """

    def fitted(name: str, ending: str = "") -> str:
        room = None if most_bytes is None else most_bytes - len(ending)
        return name.encode(errors="replace")[:room].decode(errors="ignore") + ending

    wanted = [fitted(f"probability_{label}") for label in labels]
    used = {name.casefold() for name in taken}
    reserved = {name.casefold() for name in wanted}  # a class AA_2 keeps its own name
    names = []
    for name in wanted:
        if name.casefold() in used:
            numbered = (fitted(name, f"_{number}") for number in count(2))
            name = next(
                n for n in numbered if n.casefold() not in used and n.casefold() not in reserved
            )
        used.add(name.casefold())
        names.append(name)
    return names
