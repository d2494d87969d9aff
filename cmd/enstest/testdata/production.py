"""The Python example with a production's constants, and with the one change that its argument names."""

import random
import sys
import threading
import time
from datetime import datetime, timedelta, timezone

import poller
from poller import Fault, Json, Store

CHANGE = sys.argv[1]
poller.PAUSE, poller.TIMEOUT = 5, 1e6 if CHANGE == "no-timeout" else 30
sleep = time.sleep
failed = False
retry_after = 0.0
caught_up: datetime | None = None


def pause(seconds: float) -> None:
    if CHANGE == "threading" or CHANGE == "threading-after-errors" and failed:
        threading.Event().wait(seconds)
    elif failed and CHANGE in ("brief-pauses", "no-pause") and seconds == poller.PAUSE:
        sleep(0.1 if CHANGE == "brief-pauses" else 0)
    elif retry_after and CHANGE in ("jitters-retry-after", "short-retry-after"):
        sleep(retry_after * random.uniform(0.9, 1.1) if CHANGE == "jitters-retry-after" else max(retry_after - 0.1, 0))
    else:
        sleep({"whole-seconds": int(seconds), "caps-waits": min(seconds, 5), "a-little-short": max(seconds - 0.1, 0)}.get(CHANGE, seconds))


def call(operation: str, parameters: Json) -> Json:
    global failed, retry_after, caught_up
    now = datetime.now(timezone.utc)
    if operation == "GetEvents" and caught_up and CHANGE in ("own-clock", "own-clock-no-margin"):
        parameters["StartDate"] = (caught_up - timedelta(minutes=2 if CHANGE == "own-clock" else 1)).isoformat()
    elif operation == "GetEvents" and failed and CHANGE == "skips-ties":
        parameters["StartDate"] = (datetime.fromisoformat(parameters["StartDate"]) + timedelta(seconds=1)).isoformat()
    try:
        page = poller.call_json(operation, parameters)
    except Fault as fault:
        failed, retry_after = fault.retry_after_ms == 0, fault.retry_after_ms / 1000
        raise
    failed, retry_after, caught_up = False, 0, None if page["MorePagesAvailable"] else now
    if CHANGE == "drops-last-page" and not page["MorePagesAvailable"]:
        page["Events"] = []
    return page


class CookieFirst(Store):
    def save(self, events: list[Json], cookie: str | None) -> None:
        super().save([], cookie)
        super().save(events, cookie)


setattr(time, "sleep", pause)
poller.poll(call, CookieFirst() if CHANGE == "cookie-first" else Store())
