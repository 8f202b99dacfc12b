"""What a player is told: the season's rules, in Korean and English, and their own score."""

from typing import Any

from schemas.arena import SUBMISSION_LIMITS, Season
from tasks.arena.standings import LEAST_DAYS, leaderboard
from tasks.scoring.luck import PLAYERS
from warehouse.as_of import View

RIVALS_SHOWN = 10
RULES_IN_WORDS = {
    "en": [
        "Submit a position from -1 (all short) through 0 (flat) to +1 (all long). One out of range is clipped.",
        "It trades at the first close after the server stamps it, and holds until you submit another.",
        "Each trade costs the change in position times the asset's fee_pct. A null fee means Korean stock costs.",
        "Scoring uses hourly bars, or daily bars where hourly ones are missing. Each asset keeps its own hours.",
        f"The luck line is the 95th percentile of {PLAYERS:,} random players on the same prices and fees.",
        "The score is -log10 of the chance of doing as well by luck: 2 means one in a hundred.",
        f"Ranks are by return, within one asset. Nobody is said to beat luck before {LEAST_DAYS} trading days.",
    ],
    "ko": [
        "포지션은 -1(전량 숏)에서 0(관망)을 거쳐 +1(전량 롱)까지입니다. 범위를 넘는 값은 잘립니다.",
        "서버가 접수한 뒤 처음 마감하는 봉의 종가에 체결되고, 다음 제출까지 유지됩니다.",
        "거래마다 포지션 변경분에 종목의 fee_pct를 곱한 비용이 듭니다. null이면 한국 주식 비용을 적용합니다.",
        "시간봉으로 채점하고, 시간봉이 빠진 종목은 일봉으로 채점합니다. 거래 시간은 종목마다 다릅니다.",
        f"운의 한계선은 같은 시세와 비용으로 거래한 무작위 참가자 {PLAYERS:,}명의 95번째 백분위입니다.",
        "점수는 운으로 그만큼 낼 확률의 -log10입니다. 2점은 백 번에 한 번입니다.",
        f"순위는 종목 안에서 수익률로 정합니다. {LEAST_DAYS}거래일 전에는 운을 넘었는지 판정하지 않습니다.",
    ],
}


def season_rules(view: View, season: Season) -> dict[str, Any]:
    boards = [leaderboard(view, season, asset).without_curves() for asset in season.assets]
    return {
        "season": season.name,
        "phase": season.phase(view.cutoff),
        "opens_at": season.opens_at.isoformat(),
        "closes_at": season.closes_at.isoformat(),
        "assets": [
            asset.model_dump() | {name: board[name] for name in ("interval", "luck_line", "notes")}
            for asset, board in zip(season.assets, boards, strict=True)
        ],
        "most_submissions_per": {period: most for period, (_, most) in SUBMISSION_LIMITS.items()},
        "rules": RULES_IN_WORDS,
    }


def own_score(view: View, season: Season, asset: str, participant: str) -> dict[str, Any]:
    """The participant's row under `you`, beside the leaders and the baselines."""
    board = leaderboard(view, season, season.asset(asset)).without_curves()
    rows = board["standings"]
    you = next((row for row in rows if row["name"] == participant), None)
    if you is None:
        board["notes"].append(f"{participant} has submitted no position in this asset.")
    elif you["return_pct"] is None:
        board["notes"].append("Your position trades at the next close, and is scored from the one after.")
    rivals = [row["name"] for row in rows if row["kind"] != "baseline"]
    shown = [row for row in rows if row["kind"] == "baseline" or row["name"] in rivals[:RIVALS_SHOWN]]
    return {"you": you, "participants": len(rivals), **board, "standings": shown}
