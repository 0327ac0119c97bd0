"""What an audit will cost, and what it did cost, in words."""

from onepix_core.reporting.wording import count


def time_in_words(seconds: float, workers: int) -> str:
    """`seconds` are those of one core. A cluster's `workers` are unknown, and so 0."""
    seconds /= max(1, workers)
    if seconds < 45:
        return "This should take less than a minute."
    length = count(round(seconds / 60), "minute") if seconds < 5400 else f"{seconds / 3600:,.1f} hours"
    where = f"on {count(workers, 'core')}" if workers else "on one core, which the cluster’s workers share"
    return f"This should take up to about {length} {where}, and less where attacks succeed early."


def most_calls_in_words(calls: int) -> str:
    return f"It will make at most {count(calls, 'call')} to the model, checks included. Each image sent is one call."


def calls_in_words(calls: int, tries: int, earlier: int) -> str:
    """Of this run's `calls`, `tries` were the searches'. Attacks kept from `earlier` runs made that many."""
    words = (
        f"This run made {count(calls, 'call')} to the model: {count(tries, 'try', 'tries')}, "
        f"and {calls - tries:,} for the untouched images and the checks."
    )
    return f"{words} The attacks kept from earlier runs made {earlier:,} more." if earlier else words
