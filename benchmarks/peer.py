"""TradingAgents on the one-second model. It needs Python 3.12, so uv gives it an environment of its own."""

import os
import shutil
import subprocess

from benchmarks.harness import Bench
from tests.support.model_server import ModelServer

RELEASE = "0.3.0"
ONE_STOCK = """
import time
from tradingagents.config import TradingAgentsConfig
from tradingagents.graph.trading_graph import TradingAgentsGraph

models = dict(llm_provider="openai", deep_think_llm="m", quick_think_llm="m")
fewest_rounds = dict(max_debate_rounds=1, max_risk_discuss_rounds=1, max_recur_limit=100)
desk = TradingAgentsGraph(config=TradingAgentsConfig(**models, **fewest_rounds))
desk.graph
started = time.perf_counter()
desk.propagate("005930.KS", "2026-05-14")
print(time.perf_counter() - started)
"""
# LiteLLM fetches a price list when it is imported, and LangChain can upload traces.
STAY_LOCAL = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LANGSMITH_TRACING": "false", "HF_HUB_OFFLINE": "1"}


def trading_agents(run: Bench) -> None:
    """Its best case: start-up is not counted, and the model calls no tool, so it fetches nothing."""
    work = f"TradingAgents {RELEASE}, 1 s model, a stock"
    uv = [shutil.which("uv") or "uv", "run", "--quiet", "--no-project", "--isolated", "--python", "3.12"]
    with ModelServer(lambda _: "FINAL TRANSACTION PROPOSAL: **HOLD**", delay=1) as server:
        done = subprocess.run(
            [*uv, "--with", f"tradingagents=={RELEASE}", "python", "-c", ONE_STOCK],
            env=os.environ | STAY_LOCAL | {"OPENAI_API_BASE": server.url, "OPENAI_API_KEY": "none"},
            cwd=run.folder,
            capture_output=True,
            text=True,
        )
    if done.returncode:
        print(f"| {work} | | | | not measured: {done.stderr.strip().splitlines()[-1]} |")
    else:
        detail = f"{len(server.requests)} calls, {server.most_at_once} at once"
        run.row(work, float(done.stdout.split()[-1]), None, "s", detail)
