"""A program's own flags, which the runtime reads and saves together with its own."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from . import _c
from ._errors import BadInput
from ._values import Conversion, items_of, members_to_c, refusal, to_c


@dataclass(frozen=True)
class Flag:
    """One of a Runtime's `settings`, where its default alone does not say enough.

    default: It gives the type too: a bool, an int, a float, a str, or a tuple of three ints.
    help: Its line in --help, before the default.
    choices: The words that a str may be.
    min, max: The range of a number. A max of 0 is no limit.
    positive: Refuses 0 and less.
    reads_file: A str names an input, which a repeated run then finds from any folder.
    unsaved: Keeps it out of used_settings.yaml.
    """

    default: bool | int | float | str | tuple[int, int, int]
    help: str = ""
    choices: Sequence[str] = ()
    min: float = -math.inf
    max: float = 0
    positive: bool = False
    reads_file: bool = False
    unsaved: bool = False


# By the default's type: the member of slv_flag that takes it, and its word in --help.
KINDS = (
    (bool, "on", None),
    (numbers.Integral, "integer", "N"),
    (numbers.Real, "real", "X"),
    (str, "text", "TEXT"),
    (tuple, "triple", "N[,N,N]"),
)


def flag_to_c(name: str, given: Any, it: Conversion) -> tuple[Any, Callable[[], Any]]:
    """Returns the slv_flag, and a function that gives its value once the runtime has started."""
    flag = given if isinstance(given, Flag) else Flag(given)
    default, choices = flag.default, items_of(flag.choices, "choices")
    what = f"the default of {name!r}"
    member, word = next((each[1:] for each in KINDS if isinstance(default, each[0])), ("", ""))
    if not member or (isinstance(default, tuple) and len(default) != 3):
        raise refusal(what, "a bool, an int, a float, a str or three ints", default)
    items = list(default) if isinstance(default, tuple) else [default]
    shown = ",".join(map(str, items))
    if choices:
        if default not in choices:
            raise BadInput(f"{what} is none of its choices")
        member, word, items = "choice", "|".join(choices), [choices.index(default)]
    target = to_c(dict(_c.slv_flag._fields_)[member], items, what, it)  # type: ignore[arg-type]
    members = {
        key: getattr(flag, key) for key in ("min", "max", "positive", "reads_file", "unsaved")
    }
    members |= {"name": name.replace("_", "-"), "value": word, member: target}
    members["help"] = (flag.help + f" (default: {shown})" * bool(shown)).strip()

    def value() -> Any:
        if member == "triple":
            return tuple(target[:3])
        if member == "text":
            return os.fsdecode(target[0])
        return choices[target[0]] if choices else target[0]

    return members_to_c(_c.slv_flag, members, f"{name}.", it), value
