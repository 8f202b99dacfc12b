"""A verdict and its five domains, as `why` and `analyze` print them."""

from collections.abc import Mapping
from typing import Any

from sihwang.terminal import say

_DOMAINS = ("chart", "flow", "material", "fundamentals", "environment")
_EFFECTS = {"half": "halves a GO's size", "note": "noted", "NO_VERDICT": "no verdict"}


def _levels(chart: Mapping[str, Any], shares: int | None) -> str:
    if chart["sl"] is None:
        return "Levels: no valid stop."
    estimated = " (estimated)" if chart["tp_estimated"] else ""
    basis = f" ({chart['sl_basis']})" if chart["sl_basis"] else ""
    levels = (
        f"Levels: stop {chart['sl']:,.0f}{basis}, target {chart['tp']:,.0f}{estimated}, R:R {chart['rr_ratio']:.2f}."
    )
    return levels + (f" Buy {shares:,} shares at up to {chart['buy_limit']:,}." if shares else "")


def _plan(plan: Mapping[str, int | None]) -> str:
    buy = f"R:R is enough at {plan['buy_at']:,} or less" if plan["buy_at"] else "no price leaves room for a stop"
    dead = f"; the idea is dead under {plan['dead_below']:,}" if plan["dead_below"] else ""
    return (
        f"Plan: {buy}; it breaks out at {plan['breakout_at']:,}{dead}. These are closes to look again at, not orders."
    )


def print_verdict(verdict: Mapping[str, Any]) -> None:
    """`verdict` is a row of the `verdicts` view, with its `agents` and its `case`."""
    agents = {each["domain"]: each for each in verdict["agents"]}
    size = f", {verdict['size']} size" if verdict["size"] else ""
    say(f"{verdict['name']} ({verdict['code']}), {verdict['date']} {verdict['slot']}: {verdict['verdict']}{size}")
    say(f"Close {verdict['close']:,}. Score {verdict['weighted_score']:.2f}/10. Rules {verdict['rules_hash']}.")
    if verdict["verdict"] != "GO":
        say("The verdict is about buying now. A holding follows its exit rules, in the report's header.")
    if "chart" in agents:
        chart = agents["chart"]["domain_specific"]
        say(_levels(chart, verdict["shares"]))
        if verdict["verdict"] == "GO" and not verdict["shares"]:
            say("Not one share fits your limits on risk, size and theme.")
        if chart.get("plan"):
            say(_plan(chart["plan"]))
        if chart.get("heat"):
            say(f"Heat {chart['heat']} of 10.")
        if chart.get("odds"):
            say(f"Odds: {chart['odds']}")
    say("\nDomains")
    for domain in _DOMAINS:
        if each := agents.get(domain):
            risk = f" 위험: {each['risk_factor']}" if each["risk_factor"] else ""
            judged = f"{each['verdict']} {each['score']}/10, confidence {each['confidence']:.2f}, by {each['author']}"
            say(f"  {domain}: {judged}\n    {each['key_evidence']}{risk}")
        else:
            say(f"  {domain}: no data")
    if case := verdict["case"]:
        from schemas.opinions import CASE_PARTS

        say("\nThe model's case, which changes no verdict")
        for part, label in CASE_PARTS.items():
            if case[part] or part != "changed":
                say(f"  {label}: {case[part] or '확인된 논점 없음'}")
    say("\nGO conditions")
    reasons = {each["rule"]: each for each in verdict["reasons"]}
    for each in verdict["conditions"]:
        remedy = f" -> {reasons[each['rule']]['remedy']}" if each["rule"] in reasons else ""
        say(f"  {each['rule']} {'met' if each['met'] else 'not met'}: {each['evidence']}{remedy}")
    conditions = {each["rule"] for each in verdict["conditions"]}
    if others := [each for each in verdict["reasons"] if each["rule"] not in conditions]:
        say("\nRules that fired, and what would have to change")
    for each in others:
        effect = _EFFECTS.get(each["effect"], f"at most {each['effect']}")
        say(f"  {each['rule']} ({effect}): {each['text']} -> {each['remedy']}")
