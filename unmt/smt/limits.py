"""The check that settings make on their numbers."""

from unmt.errors import UserError


def require_at_least(settings: object, **limits: float) -> None:
    for name, least in limits.items():
        if not (value := getattr(settings, name)) >= least:
            raise UserError(f"{name} must be at least {least}, not {value}")
