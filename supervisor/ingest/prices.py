"""What a response cost. Nothing is fetched.

Loading the price list takes longer than `status` may, so each model's prices are kept in a small file.
"""

import os
import time
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from supervisor.bounded import remember
from supervisor.config import Price, price_for
from supervisor.events import Used

_DAY = 86_400
_MOST_KEPT = 200


class Rate(Struct, frozen=True, omit_defaults=True):
    """A price, and the least that it takes to be charged it."""

    price: Price
    since: float = 0
    time_of_day: float = 0  # seconds after midnight, UTC
    context: int = 0  # tokens sent


class Listing(Struct, frozen=True, omit_defaults=True):
    rates: tuple[Rate, ...] = ()  # the last that applies wins
    like: str = ""  # the listed model whose prices stand in


def priced(used: Used, configured: dict[str, Price]) -> Used:
    """The person's own price comes first, then the agent's figure, then the list."""
    if configured and (price := price_for(used.model, configured)):
        return replace(used, cost_usd=price.of(*used.tokens))
    if used.cost_usd:
        return used
    found = listing(used.model, used.fast)
    at, sent = used.at or time.time(), 0 if used.summed else used.input + used.cache_read + used.cache_write
    for rate in reversed(found.rates):
        if rate.since <= at and rate.time_of_day <= at % _DAY and rate.context <= sent:
            return replace(used, cost_usd=rate.price.of(*used.tokens), priced_as=found.like)
    return replace(used, cost_usd=None)


@lru_cache(maxsize=256)
def listing(model: str, fast: bool = False) -> Listing:
    if not 0 < len(model) <= 500:
        return Listing()
    import platformdirs

    path, key = (
        os.path.join(platformdirs.user_cache_dir("supervisor"), "prices.json"),
        f"{model} fast" if fast else model,
    )
    kept = _read(path)
    if key not in kept:
        from supervisor.ingest.price_list import look_up

        rates, like = look_up(model, fast)
        remember(kept, key, Listing(tuple(Rate(*rate) for rate in rates), like), _MOST_KEPT)
        _write(path, kept)
    return kept[key]


@cache
def _edition() -> str:
    """Changes when the price list does, or the way that we read it."""
    package, here = find_spec("genai_prices"), os.path.dirname(__file__)
    files = [package.origin or "" if package else "", __file__, f"{here}/price_list.py", f"{here}/model_names.py"]
    return " ".join(f"{info.st_mtime_ns}:{info.st_size}" for info in map(os.stat, filter(os.path.exists, files)))


def _read(path: str) -> dict[str, Listing]:
    with suppress(OSError, msgspec.DecodeError, UnicodeError), open(path, "rb") as file:
        edition, kept = msgspec.json.decode(file.read(), type=tuple[str, dict[str, Listing]])
        if edition == _edition():
            return kept
    return {}


def _write(path: str, kept: dict[str, Listing]) -> None:
    scratch = f"{path}.{os.getpid()}"
    with suppress(OSError, UnicodeError):
        data = msgspec.json.encode((_edition(), kept))
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        with open(scratch, "wb") as file:
            file.write(data)
        os.replace(scratch, path)
