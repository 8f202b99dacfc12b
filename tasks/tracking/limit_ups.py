"""The limit-up stocks whose later days are followed."""

from collections.abc import Sequence
from datetime import date

from schemas.calendar import Calendar
from schemas.tracking import Book, FollowedLimitUp
from tasks.tracking.draft import changed

FOLLOWED_DAYS = 20


def follow_limit_ups(book: Book, graded: Sequence[tuple[str, str, str]], day: date, calendar: Calendar) -> Book:
    """`graded` holds the day's code, name and grade, and replaces an earlier slot's. Each stays through D+20."""
    oldest = calendar.shift(day, -FOLLOWED_DAYS)
    kept = [each for each in book.limit_ups if each.day >= oldest and each.day != day]
    today = {code: FollowedLimitUp(code=code, name=name, day=day, grade=grade) for code, name, grade in graded}
    return changed(book, limit_ups=tuple(sorted([*kept, *today.values()], key=lambda each: (each.day, each.code))))
