"""Reading dates from typed columns, from text, and from codes such as 20230715.

Times are kept as the local times that were written: a time zone is dropped, not
converted, so that a document keeps the date that appears in the data.
"""

import calendar
import re
from contextlib import suppress

import numpy as np
import pandas as pd

# Microseconds span any date that Python can hold; nanoseconds span only 584 years.
_UNIT = "datetime64[us]"
_YEAR = np.timedelta64(31_556_952, "s")  # 365.2425 days
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}
_N_SAMPLED = 200
#: Matches a number written as text. Digits with a leading zero, such as a postal code,
#: are treated as a label and do not match.
NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?(e[+-]?\d{1,3})?|inf)", re.ASCII)

_MONTH_NAMES = [*calendar.month_name[1:], "Sept", *calendar.month_abbr[1:]]
_MONTH = re.compile(rf"(?<![a-z])(?=([a-z]{{3}}))(?:{'|'.join(_MONTH_NAMES)})", re.I)
_WEEKDAY_OR_ORDINAL = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]*day)?\b|(?<=\d)(?:st|nd|rd|th)( of)?\b",
    re.I,
)
# Matches a time of day and its time zone. The time is split off from the date, so that
# each distinct date is parsed only once.
_CLOCK = re.compile(
    r"(?:T|[\s,]+(?:at\s)?)([01]?\d|2[0-3]):([0-5]\d)(?::([0-6]\d(?:\.\d+)?))?"
    r"(?:\s*([ap])\.?m\.?)?(?:\s*[a-z]+)?(?:\s*[+-]\d\d?(?::?\d\d)?)?",
    re.I,
)
_COMPACT_TIME = re.compile(r"^(\d{8})T?(\d\d)(\d\d)(\d\d)Z?$")
# The accepted date formats, each with its normalised form. pandas alone would also read
# "1.2.3", "May" and "12" as dates. Unambiguous formats are normalised with hyphens.
_SHAPES = [
    (re.compile(shape, re.I | re.ASCII), rewriting)
    for shape, rewriting in [
        (r"(\d{4})[-/](\d\d?)[-/](\d\d?)(?:/\d{4}-\d\d-\d\d)?", r"\1-\2-\3"),
        (r"(\d{4})(\.?)(\d\d)\2(\d\d)", r"\1-\3-\4"),
        (r"(\d{4})[-/]?(\d\d)", r"\1-\2-1"),
        (r"(\d\d?)[-/](\d{4})", r"\2-\1-1"),
        (r"(\d{4})[-/ ]?(Q[1-4])", r"\1-\2"),
        (r"(Q[1-4])[-/ ]?(\d{4})", r"\2-\1"),
        (r"(Q[1-4])(?: ?'|[-/ ])(\d\d)", r"20\2-\1"),
        (r"(\d{4})[- ]?(W\d\d?)", r"\1 \2 1"),
        (r"(\d\d?)[-/](\d\d?)[-/](\d{4}|\d\d)", r"\1 \2 \3"),
        (r"\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d", r"\g<0>"),
    ]
]


class AmbiguousDatesError(ValueError):
    """Raised for dates with more than one reading, such as 03/04/2024."""


def to_scale(name: str, values: pd.Series | pd.Index) -> pd.Index | None:
    """Convert dates to naive datetimes and numbers to floats, or else return None.

    Both dates and numbers may be given as text. A duration becomes a number of years.
    """
    index = pd.Index(values)
    if (dates := to_dates(name, index)) is not None:
        return dates
    kind = pd.api.types.infer_dtype(index)
    if kind in ("timedelta", "timedelta64"):
        return pd.Index(index.to_numpy().astype("timedelta64[us]") / _YEAR)
    if kind == "string" and all(NUMBER.fullmatch(text.strip()) for text in index):
        return index.astype(object).astype(float)
    return index.astype(float) if kind in _NUMBERS else None


def to_numbers(scale: pd.Index) -> np.ndarray:
    """Convert a result of `to_scale` to floats.

    Dates become the number of years since the earliest date.
    """
    if isinstance(scale, pd.DatetimeIndex):
        dates = scale.to_numpy().astype(_UNIT)
        return (dates - dates.min()) / _YEAR
    return scale.to_numpy(float)


def to_dates(name: str, values: pd.Index) -> pd.DatetimeIndex | None:
    """Read values, none of them missing, as dates; return None if they are not dates.

    A period is converted to its start time. Strings and whole numbers are read as dates
    if most of their distinct values are dates or date codes such as 20230715; the
    remaining values become NaT.

    `name` is used in the message of `AmbiguousDatesError`. A column with a single
    distinct value cannot be sorted wrongly, so if that value is ambiguous, None is
    returned instead of raising the error.
    """
    kind = pd.api.types.infer_dtype(values)
    if kind not in {"datetime64", "datetime", "date", "period", "string", *_NUMBERS}:
        return None
    if isinstance(values, pd.DatetimeIndex):
        return values.tz_localize(None).as_unit("us")
    codes, distinct = pd.factorize(values.to_numpy(dtype=object))
    if kind == "string":
        try:
            dates = _parse_texts(name, distinct)
        except AmbiguousDatesError:
            if len(distinct) > 1:
                raise
            return None
    elif kind in _NUMBERS:
        dates = _parse_codes(name, distinct)
    else:
        dates = np.array([_clock_time(value) for value in distinct], _UNIT)
    return None if dates is None else pd.DatetimeIndex(dates[codes])


def month_numbers(texts: pd.Index) -> np.ndarray | None:
    """Return the month numbers if every text is a month name, and otherwise None."""
    if not all(_MONTH.fullmatch(text) for text in texts):
        return None
    return pd.to_datetime(texts.str[:3], format="%b").month.to_numpy()


def _clock_time(value: object) -> np.datetime64:
    if isinstance(value, pd.Period):
        return np.datetime64(value.asfreq("s", "start").ordinal, "s")
    return pd.Timestamp(value).tz_localize(None).to_datetime64()


def _parse_codes(name: str, numbers: np.ndarray) -> np.ndarray | None:
    # Date codes have from 6 digits (YYYYMM, from 1900) to 14 (YYYYMMDDhhmmss).
    if not _is_majority([190_000 < number < 1e14 for number in numbers]):
        return None
    if not all(number % 1 == 0 for number in numbers):
        return None
    return _parse_texts(name, np.array([f"{number:.0f}" for number in numbers], object))


def _parse_texts(name: str, texts: np.ndarray) -> np.ndarray | None:
    """Parse distinct texts as dates, using the same day and month order for all."""
    sample = texts[:: len(texts) // _N_SAMPLED + 1]
    if not _is_majority([bool(_rewrite(_split_clock(text)[0])) for text in sample]):
        return None
    if all(map(_is_year_range, texts)):
        return None
    written, seconds = zip(*map(_split_clock, texts))
    codes, written = pd.factorize(np.array(written, object))
    days = np.array(list(map(_rewrite, written)), object)
    dates = _parse_formats(days, "%G W%V %u", "%d %b %y", "%b %d %y")
    for position, day in enumerate(days):
        if "-" in day:
            # pd.Period accepts years outside the range of pd.Timestamp.
            with suppress(ValueError):
                dates[position] = _clock_time(pd.Period(day))
    if (is_unparsed := np.isnat(dates) & (days != "")).any():
        dates[is_unparsed] = _resolve_order(
            name, days[is_unparsed], written[is_unparsed]
        )
    dates = dates[codes] + np.rint(np.multiply(seconds, 1e6)).astype("timedelta64[us]")
    # Ordinary numbers can look like date codes, and part numbers can look like dates in
    # distant years, so accept only plausible years.
    if all(text.strip(" -").isdigit() for text in texts):
        is_recent = (dates >= np.datetime64("1900")) & (dates < np.datetime64("2100"))
        dates[~is_recent] = np.datetime64("NaT")
    is_date = (dates >= np.datetime64("1000")) & (dates < np.datetime64("2200"))
    return dates if _is_majority(is_date) else None


def _is_majority(flags: np.ndarray | list[bool]) -> bool:
    return bool(np.mean(flags) > 0.5)


def _is_year_range(text: str) -> bool:
    """Check whether a text names two consecutive years, as "2010-11" does."""
    years = re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", text)
    return years is not None and int(years[2]) == (int(years[1]) + 1) % 100


def _split_clock(text: str) -> tuple[str, float]:
    """Split a text into its date part and its time of day, in seconds."""
    text = _COMPACT_TIME.sub(r"\1 \2:\3:\4", text)
    if not (clock := _CLOCK.search(text)):
        return text, 0.0
    hour = int(clock[1])
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4] in "pP")
    seconds = 3600 * hour + 60 * int(clock[2]) + float(clock[3] or 0)
    return text[: clock.start()] + text[clock.end() :], seconds


def _rewrite(day: str) -> str:
    """Rewrite a date in the normalised form of `_SHAPES`; return "" for a non-date."""
    day = _WEEKDAY_OR_ORDINAL.sub("", day.strip()).strip(",. ")
    for shape, rewriting in _SHAPES:
        if match := shape.fullmatch(day):
            return match.expand(rewriting).upper()
    fields = re.split(r"[-/.,'\s]+", _MONTH.sub(r" \1 ", day, count=1).strip())
    numbers = [field for field in fields if re.fullmatch(r"\d\d?|\d{4}", field)]
    if not (_MONTH.search(day) and len(fields) - 1 == len(numbers) in (1, 2)):
        return ""
    return ("-" if max(map(len, numbers)) == 4 else " ").join(fields)


def _parse_formats(days: np.ndarray, *formats: str) -> np.ndarray:
    """Parse each text by the first format that fits it, or return NaT."""
    dates = np.full(len(days), "NaT", _UNIT)
    for form in formats:
        todo = np.isnat(dates)
        dates[todo] = pd.to_datetime(
            days[todo], format=form, errors="coerce"
        ).to_numpy()
    return dates


def _resolve_order(name: str, texts: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """Parse dates such as "03/04/2024" and "Jan-24", whose field order is unclear.

    The order is inferred from all the texts together. `examples` has the same dates as
    the user wrote them, for error messages.
    """
    # By convention a date with dots never has the month first.
    day_first = _parse_formats(texts, "%d %m %Y", "%d %m %y", "%d.%m.%Y", "%d.%m.%y")
    month_first = _parse_formats(texts, "%m %d %Y", "%m %d %y")
    by_day, by_month = ~np.isnat(day_first), ~np.isnat(month_first)
    only_day, only_month = by_day & ~by_month, by_month & ~by_day
    dates = month_first if only_month.any() else day_first
    is_date = by_day | by_month
    if not _is_majority(is_date):
        return _resolve_months(name, texts, examples)
    if only_day.any() and only_month.any():
        raise _ambiguous(
            name,
            f"{examples[only_day][0]!r} has the day first and "
            f"{examples[only_month][0]!r} has the month first",
            "each part with pd.to_datetime(part, dayfirst=True) or dayfirst=False",
        )
    differs = is_date & (day_first != month_first)
    if differs.any() and (by_day == by_month).all():
        raise _ambiguous(
            name,
            f"day and month cannot be told apart in {examples[differs][0]!r} or in "
            "any other value",
            "it with pd.to_datetime(column, dayfirst=True) or dayfirst=False",
        )
    # The year is assumed to come last. If reading it first is also valid and gives a
    # shorter time span, the dates are ambiguous.
    year_first = _parse_formats(texts, "%y %m %d", "%y.%m.%d")[is_date]
    if not np.isnat(year_first).any() and np.ptp(year_first) < np.ptp(dates[is_date]):
        raise _ambiguous(
            name,
            f"the year may come first or last in {examples[is_date][0]!r}",
            "it with pd.to_datetime(column, format=...), for example '%y/%m/%d'",
        )
    return dates


def _resolve_months(name: str, texts: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """Parse texts such as "Jan-24" as a month and a year.

    Raise `AmbiguousDatesError` if the numbers could plausibly be days of the month.
    """
    as_years = _parse_formats(texts, "%b %y", "%y %b")
    as_days = _parse_formats(texts + " 2000", "%b %d %Y", "%d %b %Y")
    could_be_day = ~np.isnat(as_days)
    if not could_be_day.any() or (~np.isnat(as_years) & ~could_be_day).any():
        return as_years
    days = pd.DatetimeIndex(as_days[could_be_day])
    is_year = ~np.isnat(as_years[could_be_day])
    if is_year.all() and np.ptp(days.day.to_numpy()) < days.month.nunique() - 1:
        return as_years
    raise _ambiguous(
        name,
        f"the number in {examples[could_be_day][0]!r} may be a day or a year",
        "it with pd.to_datetime(column, format=...), for example '%b-%y'",
    )


def _ambiguous(name: str, cause: str, conversion: str) -> AmbiguousDatesError:
    return AmbiguousDatesError(
        f"{name} has ambiguous dates: {cause}. Convert {conversion}. If these are not "
        "dates, use .astype('category')."
    )
