"""Numbers as sentences give them."""


def percent(share: float) -> str:
    """Never rounds to a certainty that the model does not have."""
    return ">99%" if share >= 0.995 else "<1%" if share < 0.005 else f"{share:.0%}"


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
