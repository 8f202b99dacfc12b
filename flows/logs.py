"""What may reach Prefect's server. It is per process, since Prefect logs a flow's error after the flow has ended."""

import logging

from schemas.home import Home
from schemas.redaction import remember_keys, without_keys
from schemas.settings import load_keys, load_settings


def hide_keys_of(home: Home) -> None:
    load_keys(home)
    notify = load_settings(home).notify
    remember_keys(each.get_secret_value() for each in (*notify.urls, notify.heartbeat_url) if each)
    for name in ("prefect.flow_runs", "prefect.task_runs", "prefect.engine"):
        logging.getLogger(name).addFilter(_worth_sending)


def _worth_sending(record: logging.LogRecord) -> bool:
    record.msg = without_keys(logging.Formatter().format(record))
    record.args = record.exc_info = record.exc_text = None
    # A step says what it did, so Prefect's own line for its success would only double the log.
    return not (record.module == "task_engine" and record.levelno == logging.INFO)
