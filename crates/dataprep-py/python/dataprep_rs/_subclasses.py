"""Detects methods that a user's subclass overrides, which the native code would never call."""


def overridden(value: object, *names: str) -> list[str]:
    """Return those of the methods `names` that `value` gets from a class outside this package."""

    def is_foreign(name: str) -> bool:
        owner = next((kind for kind in type(value).__mro__ if name in vars(kind)), None)
        return owner is not None and not owner.__module__.startswith("dataprep_rs")

    return list(filter(is_foreign, names))


def refuse_overrides(value: object, *names: str, instead: str) -> None:
    """Raise `TypeError` if `value` overrides any of `names`, saying what to do `instead`."""
    if found := overridden(value, *names):
        kind = type(value).__name__
        raise TypeError(
            f"{kind} overrides {' and '.join(found)}, which would be ignored: {instead}"
        )
