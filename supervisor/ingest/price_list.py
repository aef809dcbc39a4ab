"""Finds a model's list prices in the data that ships with genai-prices, or else those of its nearest relative."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import product

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import (
    ConditionalPrice,
    ModelInfo,
    ModelPrice,
    PriceVariant,
    StartDateConstraint,
    TieredPrices,
    TimeOfDateConstraint,
)

from supervisor.config import Price
from supervisor.ingest.model_names import ModelName, family, parsed, version

Rates = list[tuple[Price, float, float, int]]  # each with the time, time of day and context from which it applies
_KINDS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
_FAST = {"speed": "fast", "service_tier": "priority"}  # as Anthropic and OpenAI call it


def look_up(model: str, fast: bool) -> tuple[Rates, str]:
    """With the name of the listed model, if its prices only stand in for this one's."""
    name = parsed(model)
    if name.free:
        return [(Price(0, 0), 0, 0, 0)], ""
    listed, exact = _listed(name)
    if not (found := listed or _relative(name.bare)):
        return [], ""
    exact = exact and (not fast or bool(_fast_variants(found)))
    return list(_rates(found, fast)), "" if exact else found.id


def _listed(name: ModelName) -> tuple[ModelInfo | None, bool]:
    routed = "/".join((*name.route[-1:], name.bare))
    places: list[tuple[str | None, str]] = [("aws", name.bedrock)] if name.bedrock else []
    places += [("openrouter", routed)] if "openrouter" in name.route else []
    places += [("azure", name.bare)] if name.route and name.route[0].startswith("azure") else []
    for provider, reference in (*places, (None, name.bare), ("openrouter", routed)):
        with suppress(LookupError):
            found = get_snapshot().find_provider_model(reference, None, provider, None)[1]
            # The list matches by prefix, which would take 4-10 for 4-1.
            versions = {version(name.bare), version(parsed(found.id).bare)}
            if (len(versions) == 1 or None in versions) and _has_price(found):
                return found, provider == "aws" or not name.bedrock
    return None, False


def _relative(bare: str) -> ModelInfo | None:
    """Of the models whose words are all in its name, the closest in words and then in version."""
    words, own = family(bare), version(bare)
    makers = [provider for provider in get_snapshot().providers if provider.model_match]
    maker = next((one for one in makers if one.model_match and one.model_match.is_match(bare)), None)
    if not (maker and words):
        return None
    kin = [(model, number) for model in maker.models if (number := version(model.id)) and _has_price(model)]
    known = 1 if own else 2  # words in common. With no version, the maker's word alone proves no kinship
    kin = [(model, number) for model, number in kin if family(model.id)[:known] == words[:known]]
    if not kin:
        return None
    newest = max(number for _, number in kin)
    own = min(own or newest, newest)
    recent = [model for model, number in kin if number[0] == own[0]]
    # The maker's word alone, as in claude-2, says little about a model that is generations later.
    close = [
        (len(shared), number <= own, number if number <= own else (-number[0], -number[1]), model)
        for model, number in kin
        if (shared := set(family(model.id))) <= set(words) and (len(shared) > 1 or number[0] >= own[0] - 1)
    ]
    if close:
        return max(close, key=lambda entry: entry[:3])[3]
    by_price = sorted(recent, key=lambda model: _price(model.get_prices(datetime.now(UTC)), 0).output)
    return by_price[len(by_price) // 2] if by_price else None


def _has_price(model: ModelInfo) -> bool:
    return bool(model.prices) and model.get_prices(datetime.now(UTC)).input_mtok is not None


def _fast_variants(model: ModelInfo) -> list[PriceVariant]:
    return [variant for variant in model.price_variants or () if variant.when.items() <= _FAST.items()]


def _start(entry: ConditionalPrice | PriceVariant) -> float:
    if not isinstance(entry.constraint, StartDateConstraint):
        return 0.0
    return datetime.combine(entry.constraint.start_date, datetime.min.time(), UTC).timestamp()


def _rates(model: ModelInfo, fast: bool) -> Iterator[tuple[Price, float, float, int]]:
    days, times = {0.0}, {0.0}
    for entry in (*(model.prices if isinstance(model.prices, list) else ()), *(model.price_variants or ())):
        days.add(_start(entry))
        if isinstance(when := entry.constraint, TimeOfDateConstraint):
            edges = (datetime.combine(datetime.now(UTC), t, t.tzinfo or UTC) for t in (when.start_time, when.end_time))
            times |= {edge.timestamp() % 86_400 for edge in edges}
    # The list dates a fast price from when it took it in, which may be long after it began to be charged.
    first = min(map(_start, _fast_variants(model) if fast else ()), default=0.0)
    for day, time in product(sorted(days), sorted(times)):
        prices = model.get_prices(datetime.fromtimestamp(max(day, first) + time, UTC), _FAST if fast else None)
        tiered = [rate for kind in _KINDS if isinstance(rate := getattr(prices, f"{kind}_mtok"), TieredPrices)]
        for context in sorted({0, *(tier.start + 1 for rate in tiered for tier in rate.tiers)}):
            yield _price(prices, context), day, time, context


def _price(prices: ModelPrice, context: int) -> Price:
    rates = {"input": 0.0, "output": 0.0}
    for kind in _KINDS:
        rate = getattr(prices, f"{kind}_mtok")
        if isinstance(rate, TieredPrices):
            rate = next((tier.price for tier in reversed(rate.tiers) if context > tier.start), rate.base)
        if rate is not None:
            rates[kind] = float(rate)
    return Price(**rates)
