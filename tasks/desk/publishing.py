"""Writing a finished run's files. They go before the ledger, so a run that the ledger holds always has them."""

from schemas.facts import plain
from schemas.home import Home
from tasks.report.assembly import Edition, view_json
from warehouse.files import write_text


def write_files(home: Home, edition: Edition, *, html: bool = True) -> None:
    desk = edition.desk
    outputs, page = home.outputs(desk.day), home.report(desk.day, desk.slot, ".html")
    for unit, written in desk.written.items():
        write_text(outputs / f"{'unit' * unit[0].isdigit()}{unit.replace('.', '_')}.md", plain(written.markdown))
    write_text(outputs / f"{desk.slot.name.lower()}_view.json", view_json(edition))
    if html:
        from tasks.report.html import report_html

        write_text(page, report_html(edition))
    else:
        page.unlink(missing_ok=True)
    write_text(home.report(desk.day, desk.slot), plain(edition.markdown))
