"""The book from slot to slot: `settle` plays the bars, then `record` takes in the verdicts."""

from tasks.tracking.candidate import Candidate, shares_for
from tasks.tracking.limit_ups import follow_limit_ups
from tasks.tracking.recording import record
from tasks.tracking.settling import settle

__all__ = ["Candidate", "follow_limit_ups", "record", "settle", "shares_for"]
