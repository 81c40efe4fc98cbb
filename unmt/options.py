"""Settings are dataclasses. These helpers check a user's values against their types and ranges."""

from dataclasses import MISSING, asdict, field, fields, is_dataclass
from itertools import takewhile
from typing import Annotated, Any

from annotated_types import Ge, Gt, Le, Lt
from pydantic import TypeAdapter, ValidationError

from unmt.errors import UserError

Count = Annotated[int, Ge(1)]
Natural = Annotated[int, Ge(0)]
Positive = Annotated[float, Gt(0)]
Weight = Annotated[float, Ge(0)]
Fraction = Annotated[float, Ge(0), Le(1)]
Probability = Annotated[float, Ge(0), Lt(1)]

Overrides = dict[str, Any]  # some of a dataclass's fields; None leaves the choice to the recipe


def defaults(kind: Any) -> dict[str, Any]:
    """A dataclass's fields as plain nested values, None where it has no default."""
    values = {}
    for option in fields(kind):
        value = option.default if option.default_factory is MISSING else option.default_factory()
        plain = asdict(value) if is_dataclass(value) and not isinstance(value, type) else value
        values[option.name] = None if value is MISSING else plain
    return values


def overrides_of(kind: type) -> Any:
    """Declares a field of `Overrides` for the given dataclass."""
    return field(default_factory=lambda: defaults(kind))


def planned_overrides_of(kind: type) -> Any:
    """As `overrides_of`, but a recipe may plan every option, whatever default the dataclass has."""
    return field(default_factory=lambda: dict.fromkeys(defaults(kind)))


def choose[Settings](kind: type[Settings], name: str, given: Overrides, **planned: Any) -> Settings:
    """Checked settings from the user's values, with the planned ones wherever the user gave none."""
    values = planned | {key: value for key, value in given.items() if value is not None}
    try:
        return TypeAdapter(kind).validate_python(values, extra="forbid")
    except ValidationError as error:
        problem = error.errors()[0]
        # After the fields' names, the location goes on with list indices and the members of a union.
        path = takewhile(lambda part: isinstance(part, str) and part.isidentifier(), problem["loc"])
        setting = ".".join(map(str, [name, *path])).lstrip(".")
        if problem["type"] == "missing":
            raise UserError(f"{setting} must be set") from None
        if problem["type"] == "unexpected_keyword_argument":
            raise UserError(f"unknown option {setting}") from None
        raise UserError(f"{setting}={problem['input']}: {problem['msg']}") from None
