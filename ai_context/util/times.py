"""Times are seconds since 1970, exact to the microsecond, and ISO 8601 in UTC on disk.

What is shown to a person or a model, and what is typed without a zone, is in local time.
"""

import re
from datetime import UTC, datetime, timedelta
from time import localtime, struct_time

from ai_context.errors import InvalidInput

DAY = 86400
TICK = 1e-6  # the smallest step between two times
_EPOCH = datetime(1970, 1, 1)
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY}
_LAST = 253402214400  # the end of year 9999
_LONGEST_TTL = 1000 * 366 * DAY
_MILLISECONDS_FROM = 1e11  # as seconds, a larger number would be after the year 5000
_LARGEST_NUMBER = 1e15
_LAST_WITH_A_ZONE = 2**31 - 1  # not every system knows the local time of a later one


def iso(time: float) -> str:
    """Return a time in ISO 8601, with milliseconds or, if it needs them, microseconds."""
    moment = _EPOCH + timedelta(seconds=min(time, _LAST))
    return moment.isoformat(timespec="microseconds").removesuffix("000") + "Z"


def day(time: float) -> str:
    """Return the date of a time here, as in 2026-12-25."""
    return iso(on_local_clock(time))[:10]


def minute(time: float) -> str:
    """Return a time for people to read, as in 2026-12-25 10:00 PST."""
    return f"{day(time)} {iso(on_local_clock(time))[11:16]} {_zone(time).tm_zone}"


def midnight(time: float, days_later: int = 0) -> float:
    """Return the start of the local day that a time lies in, or of a later one."""
    return _from_local_clock((on_local_clock(time) // DAY + days_later) * DAY)


def on_local_clock(time: float) -> float:
    """Return the time at which a clock in UTC shows what the local one shows at this time."""
    return time + _zone(time).tm_gmtoff


def _from_local_clock(shown: float) -> float:
    # Where summer time starts or ends, the zone has two offsets to choose from.
    early, late = sorted(shown - _zone(shown + days * DAY).tm_gmtoff for days in (-1, 1))
    return max(early if on_local_clock(early) >= shown else late, 0)


def _zone(time: float) -> struct_time:
    return localtime(min(max(time, DAY), _LAST_WITH_A_ZONE))


def after(time: float) -> float:
    return round(time + TICK, 6)


def parse(value: object) -> float:
    """Read a time from ISO 8601, a year-first date, or Unix seconds or milliseconds."""
    time = -1.0
    if isinstance(value, str):
        try:
            moment = _moment(value)
            time = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
            if not moment.tzinfo and time >= 0:
                time = _from_local_clock(time)
        except (ValueError, OverflowError):
            pass
    elif (
        isinstance(value, int | float)
        and not isinstance(value, bool)
        and abs(value) < _LARGEST_NUMBER
    ):
        time = round(value / 1000 if value > _MILLISECONDS_FROM else float(value), 6)
    if not 0 <= time < _LAST:
        raise InvalidInput(f"{value!r:.40} is not a clear date; write it as 2026-12-25T10:00:00Z")
    return time


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        tidy = re.sub(
            r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)",
            lambda date: f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}",
            text.strip().upper().replace(" UTC", "Z"),
        )
        return datetime.fromisoformat(tidy)


def duration(value: object) -> float:
    """Read a TTL as seconds, from a number or from a spelling such as 12h or 7d."""
    text = str(value).strip().lower()
    unit = text[-1:] if text[-1:] in _UNITS else ""
    try:
        seconds = float(text.removesuffix(unit)) * _UNITS[unit]
    except ValueError:
        seconds = -1
    if not 0 <= seconds <= _LONGEST_TTL:
        raise InvalidInput(f"{value!r:.40} is not a TTL; use seconds, 12h, 7d, or 0 for none")
    return int(seconds) if seconds.is_integer() else seconds
