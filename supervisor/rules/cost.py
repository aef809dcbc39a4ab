"""Adds up what the sessions cost, and says where the sum is in doubt."""

from operator import add

from supervisor.bounded import remember
from supervisor.config import price_for
from supervisor.events import CallStarted, Configured, Totalled, TurnEnded, Used
from supervisor.rules.rule import Rule
from supervisor.rules.state import Account, Doubt, State
from supervisor.text import count, one_line

_MOST = 200  # sessions, totals and doubts that are remembered
_SURELY_PAID = 10  # calls, by which any log that gives tokens has given some
NO_PRICE = "The cost limit does not cover {}: no price is known. Add one under `prices` in config.json."
NO_TOKENS = "The cost limit does not cover {}: its log gives no tokens. Set budget.max_calls as well."
LATE_TOKENS = "The cost limit lags behind {}: its log gives most tokens only when the session ends."


def warnings(state: State) -> list[str]:
    """Why a cost limit may not halt when it should."""
    if not state.config.budget.max_cost_usd:
        return []
    models = [one_line(model, 60) or "an unnamed model" for model in unpriced(state)]
    more = f" and {count(len(models) - 2, 'other')}" if models[2:] else ""
    found = [NO_PRICE.format(", ".join(models[:2]) + more)] if models else []
    for name, account in state.accounts.items():
        if account.at >= state.spending.since and (session := state.sessions.get(name)):
            agent = one_line(session.agent, 40) or "the agent"
            if not account.metered and account.calls >= (1 if account.rested else _SURELY_PAID):
                found.append(NO_TOKENS.format(agent))
            elif account.partial:
                found.append(LATE_TOKENS.format(agent))
    return list(dict.fromkeys(found))


def unpriced(state: State) -> dict[str, int]:
    """By model, the tokens that the cost leaves out."""
    found: dict[str, int] = {}
    for doubt in state.spending.doubts:
        if not doubt.priced_as:
            found[doubt.model] = found.get(doubt.model, 0) + sum(doubt.tokens[:4])
    return found


def estimated(state: State) -> dict[str, str]:
    """Each model that is priced as another, with that other."""
    return {doubt.model: doubt.priced_as for doubt in state.spending.doubts if doubt.priced_as}


def _account(state: State, session: str, at: float) -> Account:
    if session not in state.accounts:
        remember(state.accounts, session, Account(), _MOST)
    account = state.accounts[session]
    if at > account.at:
        account.at = at
    return account


def _charge(state: State, account: Account, dollars: float) -> None:
    account.cost += dollars
    state.cost += dollars
    state.spending.used["cost"] = max(state.spending.used.get("cost", 0) + dollars, 0)


def _on_call(state: State, call: CallStarted) -> None:
    _account(state, call.session, call.at).calls += call.counted


def _on_turn_end(state: State, event: TurnEnded) -> None:
    account = _account(state, event.session, event.at)
    account.rested = bool(account.calls)


def _on_use(state: State, used: Used) -> None:
    account, tokens, doubts = _account(state, used.session, used.at), used.tokens, state.spending.doubts
    account.metered, account.partial, account.confirmed = True, used.partial, False
    account.tokens += (total := sum(tokens[:4]))
    state.spending.tokens += total
    _charge(state, account, used.cost_usd or 0.0)
    if total and (used.cost_usd is None or used.priced_as):
        for doubt in doubts:
            if (doubt.session, doubt.model, doubt.priced_as) == (used.session, used.model, used.priced_as):
                break
        else:
            doubts.append(doubt := Doubt(used.session, used.model, used.priced_as))
            del doubts[:-_MOST]
        doubt.tokens = tuple(map(add, doubt.tokens, tokens))
        doubt.cost += used.cost_usd or 0.0


def _on_total(state: State, total: Totalled) -> None:
    """The agent's own figure replaces ours, if both are for much the same tokens."""
    account = _account(state, total.session, total.at)
    cost_before, tokens_before = state.totals.get(total.series, (0.0, 0))
    cost, tokens = total.cost_usd - cost_before, total.tokens - tokens_before
    if not tokens:
        return
    remember(state.totals, total.series, (total.cost_usd, total.tokens), _MOST)
    # With many more tokens, it covers a past that we never charged. It has a few more for titles and summaries.
    if total.cost_known and cost > 0 and account.tokens <= tokens <= 2 * account.tokens:
        _charge(state, account, cost - account.cost)
        account.confirmed = True
        state.spending.tokens += tokens - account.tokens
        state.spending.doubts = [doubt for doubt in state.spending.doubts if doubt.session != total.session]
    account.cost, account.tokens = 0.0, 0


def _on_config(state: State, event: Configured) -> None:
    """A price that is added to the config also covers what was in doubt until now."""
    for doubt in list(state.spending.doubts):
        if price := price_for(doubt.model, event.config.prices):
            _charge(state, _account(state, doubt.session, 0), price.of(*doubt.tokens) - doubt.cost)
            state.spending.doubts.remove(doubt)


RULE = Rule(
    {CallStarted: _on_call, TurnEnded: _on_turn_end, Used: _on_use, Totalled: _on_total, Configured: _on_config}
)
