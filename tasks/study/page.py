"""The study as one self-contained Korean page."""

from collections.abc import Iterable
from datetime import date
from functools import partial
from pathlib import Path

from markupsafe import Markup

from schemas.facts import figure
from schemas.home import Home
from schemas.odds import LONG_DAYS
from tasks.features.odds.setups import LEADER_LIKE
from tasks.inference import STANDINGS
from tasks.report.html import html_environment, style_sheet
from tasks.study.catalogue import FAMILIES, TRIED, untested
from tasks.study.summary import HEAVY_LOSS_PCT, StudyResult
from warehouse.files import write_text

_TEMPLATES = Path(__file__).parent / "templates"


def _reach(values: Iterable[float | None]) -> float:
    """How far from zero a chart of them must go."""
    return max((abs(each) for each in values if each), default=1)


def write_page(home: Home, study: StudyResult, since: date | None = None) -> Path:
    """Its name holds what was asked, so that one study does not replace another."""
    environment = html_environment(_TEMPLATES)
    environment.filters |= {"figure": figure, "reach": _reach, "thousands": partial(figure, form=",")}
    text = environment.get_template("study.html.j2").render(
        it=study,
        style=style_sheet() + Markup((_TEMPLATES / "study.css").read_text(encoding="utf-8")),
        families=FAMILIES,
        tried=TRIED,
        standings=STANDINGS,
        untested=untested(),
        horizon_days=LONG_DAYS,
        leader_like=LEADER_LIKE,
        heavy_loss_pct=HEAVY_LOSS_PCT,
    )
    parts = [f"{study.prices_through:%Y%m%d}_study", study.rules]
    parts += [f"against_{study.against}"] if study.against else []
    parts += [f"from_{since:%Y%m%d}"] if since else []
    write_text(path := home.reports / f"{'_'.join(parts)}.html", text)
    return path
