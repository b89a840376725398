"""Reads how long a statement is meant to hold: "until Friday", "for the next two weeks"."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

_DAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "few": 3}
_DAYS_IN = {"day": 1, "week": 7, "month": 30}
_CHINESE_DAYS = "一二三四五六日"
_MONTH = rf"(?:{'|'.join(_MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?"
_DEADLINE = rf"""(?ix),?\s*(?:
      \b(?:until|till|til|through)\s+(?:the\s+)?(?:
          (?:(?P<next>next)\s+|this\s+)?(?P<weekday>{"|".join(_DAYS)})
        | (?P<tomorrow>tomorrow)
        | (?:end\s+of\s+(?:the\s+|this\s+)?|next\s+)(?P<period>week|month|year)
        | (?P<date>\d{{4}}-\d\d-\d\d)
        | (?P<named>{_MONTH}\.?\s+\d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)?\s+(?:of\s+)?{_MONTH}))\b
    | \bfor\s+the\s+(?:next\s+(?P<count>\d\d?|{"|".join(_NUMBERS)})?\s*(?P<unit>day|week|month)s?
        | rest\s+of\s+(?:the|this)\s+(?P<rest>week|month|year))\b
    | (?:在|到|直到)?(?P<next_zh>下)?(?:周|星期)(?P<weekday_zh>[{_CHINESE_DAYS}])(?:之前|以前|前|为止)
)"""
# What comes round again has no end.
_RECURS = (
    rf"(?i)\b(?:{'|'.join(_DAYS)})\s+(?:until|till|til|through)\b"
    r"|\b(?:every|each)\s+(?:week|month|year)\b|每个?(?:周|星期)"
)


def seconds_left(text: str, said: float) -> float:
    """Return how long after it was said a text stops holding, or 0 if it names no end.

    It holds through the whole of its last day, by this machine's clock.
    """
    with suppress(ValueError, OverflowError):  # a day that does not exist
        if (found := re.search(_DEADLINE, text)) and not re.search(_RECURS, text):
            last_day = _last_day(found, datetime.fromtimestamp(said).date())
            end = datetime.combine(last_day + timedelta(days=1), time()).timestamp()
            return max(round(end - said), 1) if end > said else 0  # a past date is history
    return 0


def _last_day(found: re.Match[str], today: date) -> date:
    if found["weekday"] or found["weekday_zh"]:
        weekday = (
            _DAYS.index(found["weekday"].lower())
            if found["weekday"]
            else _CHINESE_DAYS.index(found["weekday_zh"])
        )
        if found["next"] or found["next_zh"]:  # that day of next week
            return today + timedelta(days=7 - today.weekday() + weekday)
        return today + timedelta(days=(weekday - today.weekday() - 1) % 7 + 1)
    if found["tomorrow"]:
        return today + timedelta(days=1)
    if found["date"]:
        return date.fromisoformat(found["date"])
    if named := (found["named"] or "").lower():
        month = next(number for number, name in enumerate(_MONTHS, 1) if name in named)
        day = date(today.year, month, int(re.sub(r"\D", "", named)))
        return day if day >= today else day.replace(year=today.year + 1)
    if found["unit"]:
        count = (found["count"] or "a").lower()
        return today + timedelta(
            days=(_NUMBERS.get(count) or int(count)) * _DAYS_IN[found["unit"].lower()]
        )
    return _end_of((found["period"] or found["rest"]).lower(), today)


def _end_of(period: str, today: date) -> date:
    if period == "week":
        return today + timedelta(days=6 - today.weekday())
    if period == "month":
        return (today.replace(day=28) + timedelta(days=4)).replace(day=1) - timedelta(days=1)
    return today.replace(month=12, day=31)
