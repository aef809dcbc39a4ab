"""What a session costs, and that a cost limit holds or says that it does not."""

import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from supervisor.agents import Log
from supervisor.config import Budget, Config, Price, load_config
from supervisor.doctor import diagnose
from supervisor.errors import BadInput
from supervisor.events import Used
from supervisor.ingest.prices import priced
from supervisor.review.report import log_events, report
from supervisor.rules import cost
from supervisor.rules.reducer import apply
from supervisor.rules.state import State
from tests.agents.logs import TIME, Claude, codex, codex_meta, write
from tests.support.shop import configure

MARCH = datetime(2026, 3, 1, tzinfo=UTC).timestamp()  # prices change
LIMITED = Config(budget=Budget(max_cost_usd=100))


def dollars(model, at=MARCH, **tokens):
    return priced(Used(model=model, at=at, **tokens), {}).cost_usd


def folded(*logs):
    state, seen = State(), set()
    for log in logs:
        for event in log_events(Log(log), LIMITED, priced=True):
            if event.key not in seen:
                seen.add(event.key)
                apply(state, event)
    return state


def spends(agent, model, **usage):
    agent.says("Done.", model=model, stop_reason="end_turn", usage=usage)


@pytest.mark.parametrize(
    ("model", "per_million"),
    [
        ("claude-opus-4-6[1m]", 25),
        ("claude-haiku-4-5@20251001", 5),
        ("projects/p/locations/l/publishers/google/models/gemini-2.5-pro", 10),
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", 15),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-sonnet-4-5-20250929-v1:0", 16.5),
        ("azure/gpt-5", 10),
        ("openrouter/anthropic/claude-sonnet-4.5", 15),
        ("qwen/qwen3-coder:free", 0),
        ("ollama/gpt-oss:20b", 0),
    ],
)
def test_a_model_has_its_price_under_any_provider_s_id(model, per_million):
    used = priced(Used(model=model, at=MARCH, output=10**6), {})
    assert (used.cost_usd, used.priced_as) == (pytest.approx(per_million), "")


@pytest.mark.parametrize(
    ("model", "relative"),
    [("claude-opus-4-19", "claude-opus-4-8"), ("eu.anthropic.claude-haiku-4-9", "claude-haiku-4-5")],
)
def test_an_unlisted_model_is_priced_as_its_nearest_relative(model, relative):
    used = priced(Used(model=model, at=MARCH, output=1000), {})
    assert (used.cost_usd, used.priced_as) == (dollars(relative, output=1000), relative)


@pytest.mark.parametrize("model", ["", "house-model", "gpt-oss:20b", "arn:aws:bedrock:r:1:profile/a1b2", "\udc80/["])
def test_a_model_with_no_family_has_no_price(model):
    assert dollars(model, output=1000) is None


def test_a_long_context_costs_more_but_a_sum_of_short_ones_does_not():
    assert dollars("gemini-2.5-pro", input=200_000) == pytest.approx(0.25)
    assert dollars("gemini-2.5-pro", input=200_000, cache_read=1) == pytest.approx(0.5, abs=1e-4)
    assert dollars("gemini-2.5-pro", input=400_000, summed=True) == pytest.approx(0.5)


def test_a_response_has_the_price_of_its_day():
    before, after = (datetime(2025, month, 1, tzinfo=UTC).timestamp() for month in (5, 7))
    assert [dollars("o3", output=10**6, at=at) for at in (before, after)] == [40, 8]


def test_the_price_list_is_loaded_once_and_a_damaged_cache_is_made_again(home):
    code = "import sys, supervisor.ingest.prices as p; print(p.listing('gpt-5'), 'genai_prices' in sys.modules)"

    def run():
        return subprocess.check_output([sys.executable, "-c", code], text=True).rsplit(maxsplit=1)

    first, second = run(), run()
    assert (second[0], first[1], second[1]) == (first[0], "True", "False")
    next(home.rglob("prices.json")).write_text("[1,")
    assert run() == first


def test_the_person_s_price_wins_and_the_closest_name_is_taken(tmp_path):
    prices = {"*": Price(1, 1), "claude-*": Price(2, 2), "claude-x[1m]": Price(3, 3)}
    found = [priced(Used(model=m, input=10**6, cost_usd=9), prices) for m in ("a", "Claude-y", "claude-x[1m]")]
    assert [used.cost_usd for used in found] == [1, 2, 3]
    configure(tmp_path, prices={"a": {"input": -1, "output": 1}})
    with pytest.raises(BadInput, match="prices"):
        load_config(tmp_path)


def test_an_hour_long_cache_write_costs_twice_the_input(shop):
    lives = {"ephemeral_5m_input_tokens": 100_000, "ephemeral_1h_input_tokens": 100_000}
    spends(shop.agent.prompt(), "claude-opus-4-8", cache_creation_input_tokens=200_000, cache_creation=lives)
    assert folded(shop.agent.log).cost == pytest.approx(0.625 + 1)


def test_a_limit_halts_on_an_estimate_and_marks_it(shop):
    configure(shop.root, budget={"max_cost_usd": 1})
    spends(shop.start().agent.prompt(), "claude-opus-4-19", output_tokens=100_000)
    assert (shop.view.halted, shop.view.estimated) == (True, {"claude-opus-4-19": "claude-opus-4-8"})
    assert diagnosed(shop).estimated_models == shop.view.estimated


def diagnosed(shop):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(shop.root)
        return diagnose({"HOME": str(shop.home)})


def test_a_limit_that_cannot_see_a_model_says_so_until_it_is_given_a_price(shop):
    configure(shop.root, budget={"max_cost_usd": 1})
    spends(shop.start().agent.prompt(), "house-model", output_tokens=500_000)
    warning = cost.NO_PRICE.format("house-model")
    assert (shop.view.halted, shop.view.unpriced, shop.engine.frame().problems) == (False, 500_000, (warning,))
    assert [problem.text for problem in diagnosed(shop).problems if problem.topic == "cost"] == [warning]
    configure(shop.root, budget={"max_cost_usd": 1}, prices={"house-*": {"input": 1, "output": 4}})
    shop.start()
    assert (shop.view.halted, shop.view.cost, shop.engine.warnings()) == (True, 2, [])


def test_a_limit_says_so_when_a_log_has_no_tokens_and_without_a_limit_nothing_is_said(shop):
    shop.start().agent.prompt().passes().ends_turn()
    assert shop.engine.warnings() == []
    configure(shop.root, budget={"max_cost_usd": 1})
    assert shop.start().engine.warnings() == [cost.NO_TOKENS.format("claude-code")]
    assert [problem.topic for problem in diagnosed(shop).problems].count("cost") == 1


def answer(claude, tokens, model="claude-opus-4-19", **message):
    return claude.assistant(model=model, usage={"output_tokens": tokens}, **message)


def total(dollars, tokens, **more):
    usage = {"claude-opus-4-19": {"outputTokens": tokens}}
    return {"type": "cost-state", "totalCostUSD": dollars, "startTime": 17, "modelUsage": usage, **more}


def test_claude_code_s_closing_total_replaces_the_estimate_once_through_resume_and_fork(tmp_path):
    claude, fork = Claude(), Claude("fork")
    rows = [claude.user("Go"), answer(claude, 1000)]
    log = write(tmp_path / "s1.jsonl", *rows, total(3, 1100), total(3, 1100))
    assert (folded(log).cost, cost.estimated(folded(log))) == (3, {})
    rows.append(answer(claude, 1000))
    assert folded(write(log, rows[-1])).cost == pytest.approx(3.025)
    assert folded(write(log, total(5, 2100))).cost == pytest.approx(5)
    copies = [{**row, "sessionId": "fork"} for row in rows]
    forked = write(tmp_path / "fork.jsonl", *copies, answer(fork, 1000), total(6, 3100))
    assert folded(log, forked).cost == pytest.approx(6)


@pytest.mark.parametrize("closing", [total(90, 50_000), total(90, 1000, hasUnknownModelCost=True)])
def test_a_total_for_an_unseen_past_or_with_a_guessed_price_is_not_charged(tmp_path, closing):
    claude = Claude()
    assert folded(write(tmp_path / "s1.jsonl", answer(claude, 1000), closing)).cost == pytest.approx(0.025)


@pytest.mark.parametrize(
    ("model", "doubt"), [("claude-opus-4-19", (True, 0)), ("home-made", (False, 1000))], ids=["guessed", "unpriced"]
)
def test_the_report_doubts_a_cost_only_until_the_agent_s_own_total_covers_it(tmp_path, model, doubt):
    def doubt_after(name, *rows):
        review = report(Log(write(tmp_path / name, *rows)), Config())
        return review.estimated, review.spent.unpriced_tokens

    claude = Claude()
    assert doubt_after("a.jsonl", answer(claude, 1000, model)) == doubt
    assert doubt_after("a.jsonl", total(3, 1100)) == (False, 0)
    assert doubt_after("a.jsonl", answer(claude, 1000, model), total(3, 1100)) == doubt
    assert doubt_after("b.jsonl", answer(claude, 1000, model), total(3, 1000, hasUnknownModelCost=True)) == doubt


def test_a_forked_subagent_of_claude_code_does_not_pay_for_the_response_that_it_repeats(tmp_path):
    parent, child, name = Claude(), Claude(isSidechain=True, agentId="a"), "msg_01" + "A" * 22
    child.rows = 10
    write(tmp_path / "s1/subagents/agent-a.jsonl", answer(child, 1000, id=name), answer(child, 2000, id=name + "B"))
    assert folded(write(tmp_path / "s1.jsonl", answer(parent, 1000, id=name))).spending.tokens == 3000


def counts(total, last, **row):
    info = {"total_token_usage": {"total_tokens": total}, "last_token_usage": {"input_tokens": last}}
    return {**codex("event_msg", type="token_count", info=info), **row}


SAYS = codex("response_item", type="message", role="assistant", content="Done.")
EARLIER, THREAD, LATER = (f"01a2ab7{n}-0000-7000-8000-000000000000" for n in (1, 2, 3))


@pytest.mark.parametrize(
    ("meta", "inherited"),
    [
        ({}, [counts(800, 800)]),
        ({}, [codex("turn_context", turn_id=EARLIER), SAYS, counts(300, 300), counts(800, 500)]),
        ({"subagent_history_start_ordinal": 9}, [SAYS, counts(300, 300, ordinal=2), counts(800, 500, ordinal=3)]),
    ],
)
def test_a_fork_of_codex_does_not_pay_for_its_parent(tmp_path, meta, inherited):
    own = codex("turn_context", turn_id=LATER, model="gpt-5"), SAYS, counts(880, 80, ordinal=12)
    log = write(tmp_path / "log.jsonl", codex_meta(THREAD, forked_from_id="p", **meta), *inherited, *own)
    assert folded(log).spending.tokens == 80


def test_codex_s_fast_mode_costs_more(tmp_path):
    fast = codex("event_msg", type="thread_settings_applied", thread_settings={"service_tier": "priority"})
    log = write(tmp_path / "log.jsonl", codex_meta(), codex("turn_context", model="gpt-5"), counts(10**5, 10**5))
    usual = folded(log).cost
    assert folded(write(log, fast, counts(2 * 10**5, 10**5))).cost > 2.5 * usual


def test_an_older_copilot_gives_its_input_at_the_end_and_the_limit_says_so_until_then(tmp_path):
    def row(kind, **data):
        return {"type": kind, "timestamp": TIME, "data": data}

    said = row("assistant.message", model="gpt-5", content="Done.", outputTokens=1000)
    log = write(tmp_path / "events.jsonl", row("session.start", sessionId="c"), said)
    assert cost.warnings(folded(log)) == [cost.LATE_TOKENS.format("copilot-cli")]
    usage = {"inputTokens": 900_000, "cacheReadTokens": 800_000, "outputTokens": 1000}
    closing = row("session.shutdown", modelMetrics={"gpt-5": {"usage": usage}})
    state = folded(write(log, closing, closing))
    assert (state.cost, cost.warnings(state)) == (pytest.approx(0.125 + 0.1 + 0.01), [])


@pytest.mark.parametrize(("more", "expected"), [({}, 1.25), ({"total_cost_usd": 2}, 2)])
def test_a_trajectory_may_give_only_totals(tmp_path, more, expected):
    steps, totals = [{"source": "agent", "message": "Done."}], {"total_prompt_tokens": 10**6, **more}
    document = {"schema_version": "ATIF-v1.7", "agent": {"model_name": "gpt-5"}, "steps": steps}
    (tmp_path / "run.json").write_text(json.dumps({**document, "final_metrics": totals}))
    assert folded(tmp_path / "run.json").cost == pytest.approx(expected)


def test_the_person_s_price_outlasts_the_agent_s_total(tmp_path):
    log, state = write(tmp_path / "s1.jsonl", answer(Claude(), 1000), total(3, 1000)), State()
    for event in log_events(Log(log), Config(prices={"claude-*": Price(0, 1000)}), priced=True):
        apply(state, event)
    assert state.cost == 1
