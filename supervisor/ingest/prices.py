"""What a response cost: an estimate from the prices that ship with genai-prices. Nothing is fetched."""

from functools import lru_cache

from supervisor.events import Used

_SAMPLE = 1000


def estimate(used: Used) -> float | None:
    rates = _rates(used.model) if used.model else None
    if rates is None:
        return None
    tokens = (used.input, used.output, used.cache_read, used.cache_write)
    return sum(rate * number for rate, number in zip(rates, tokens, strict=True))


@lru_cache(maxsize=64)
def _rates(model: str) -> tuple[float, ...] | None:
    """Dollars a token, at the base tier: input, output, cache read, cache write."""
    from genai_prices import Usage, calc_price

    samples = (
        Usage(input_tokens=_SAMPLE),
        Usage(output_tokens=_SAMPLE),
        Usage(input_tokens=_SAMPLE, cache_read_tokens=_SAMPLE),
        Usage(input_tokens=_SAMPLE, cache_write_tokens=_SAMPLE),
    )
    try:
        return tuple(float(calc_price(usage, model.rpartition("/")[2]).total_price) / _SAMPLE for usage in samples)
    except (LookupError, ValueError):
        return None
