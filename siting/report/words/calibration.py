"""What is said of a calibration, in the terminal and on its page."""

import numpy as np

from siting.calibration.calibrate import Fitted
from siting.calibration.curve import CURVED_CALLS
from siting.calibration.fit import falls_far_out
from siting.model.arrays import totals_by
from siting.model.calibration import TimeFigures
from siting.model.sphere import DEGREE_M
from siting.report.words.figures import TRAVEL_NAMES, figure
from siting.report.words.formats import (
    MOST_NAMED,
    capitalised,
    counted,
    format_share,
    format_travel,
    listed,
    spaced,
)
from siting.report.words.summary import noted, paragraphs, rows_skipped, rows_used

LARGE_GAP = 0.03  # of the share in time; a board would notice it
IDLE_CALLS = 20  # a station nearest to this many calls should have answered one


def summary(fitted: Fitted) -> str:
    figures = [f"{name}: {_in_one_line(fitted, row)}." for name, row in compared(fitted).items()]
    rows, intake = sum(row_counts(fitted).values()), fitted.study.intake
    doubts = [f"  {line}" for line in _suspect_lines(fitted)]
    return paragraphs(
        [headline(fitted), verdict(fitted), *warnings(fitted)],
        [tested_on(fitted), *figures],
        model(fitted),
        ["Check the position of these stations:", *doubts] if doubts else [],
        [rows_used(len(fitted.calls), rows, intake), rows_skipped(intake)],
        noted(notices(fitted), fitted.scenario),
        ["To use it, give its folder to plan, evaluate or compare as --calibration."],
    )


def compared(fitted: Fitted) -> dict[str, TimeFigures]:
    check = fitted.trial.check
    rows = {"Recorded": check.observed, "Predicted": check.predicted}
    return rows | ({"Without a calibration": fitted.uncalibrated} if fitted.uncalibrated else {})


def figure_titles(fitted: Fitted) -> dict[str, str]:
    """By the fields of `TimeFigures`."""
    titles = {name: capitalised(word) for name, word in TRAVEL_NAMES.items()}
    radius = fitted.scenario.radius
    return titles | ({"covered": f"Within {spaced(radius)}"} if radius else {})


def headline(fitted: Fitted) -> str:
    check = fitted.trial.check
    calls = f"On {counted(check.calls, 'call')} that it never saw, the model"
    if radius := fitted.scenario.radius:
        return (
            f"{calls} predicts {format_share(check.predicted.covered)} within {spaced(radius)}; "
            f"the records say {format_share(check.observed.covered)}."
        )
    return (
        f"{calls} predicts 9 in 10 within {format_travel(check.predicted.p90, 'min')}; the records "
        f"say {format_travel(check.observed.p90, 'min')}."
    )


def verdict(fitted: Fitted) -> str:
    gap, chance = fitted.trial.gap
    share = "The share" if fitted.scenario.radius else "The share within that recorded time"
    off = f"{share} is {abs(gap) * 100:.1f} points too {'high' if gap > 0 else 'low'}"
    off = off if abs(gap) >= 0.0005 else f"{share} is right to 0.1 points"
    if abs(gap) <= chance:
        return f"{off}, and chance alone could give up to {chance * 100:.1f}."
    return f"{off}, which is more than the {chance * 100:.1f} that chance could give."


def warnings(fitted: Fitted) -> list[str]:
    gap, chance = fitted.trial.gap
    lines = []
    if abs(gap) > max(chance, LARGE_GAP):
        lines.append(
            f"Expect plans on this model to look {'better' if gap > 0 else 'worse'} than they are, "
            "unless the test calls are unusual. See whether the service or its log changed."
        )
    if falls_far_out(fitted.calls):
        lines.append(
            "Some calls are reached clearly sooner than nearer ones. A station seems to be "
            "missing or misplaced: until that is put right, far places will look too well served."
        )
    if fitted.calibration.calls < CURVED_CALLS:
        lines.append(
            f"With only {fitted.calibration.calls} calls the model is a simple one, and its "
            f"figures are rough. A curve needs {CURVED_CALLS}."
        )
    if chance > 2 * LARGE_GAP:
        lines.append("There are too few test calls to show that the model is right.")
    return lines


def tested_on(fitted: Fitted) -> str:
    moments = fitted.study.accidents.moments
    if fitted.scenario.holdout is not None:
        period = fitted.study.held_out and fitted.study.held_out.period
        dates = f", from {period[0]} to {period[1]}" if period else ""
        return f"The test calls are those kept back{dates}. The stored model is the one tested."
    ordered = moments and moments.period and np.ptp(moments.start[moments.dated].view(np.int64))
    which = "the latest fifth" if ordered else "a fifth, drawn at random"
    return f"The test calls are {which}. After the test, the model was fitted again on all calls."


def timed(fitted: Fitted) -> str:
    response = fitted.scenario.response
    assert response is not None
    return f"A response is the time that the log gives in {response.columns!r}."


def model(fitted: Fitted) -> list[str]:
    calibration = fitted.calibration
    curve, by_road = calibration.nearest, calibration.travel == "roads"
    near, far = np.quantile(fitted.calls.travel, [0.1, 0.9])
    middle = float(np.median(fitted.calls.travel))
    at = [f"{_minutes(curve.median(x))} at {_travel_text(fitted, x)}" for x in (near, middle, far)]
    low, high = map(_minutes, curve.quantile(middle, np.array([0.1, 0.9])))
    basis = "the free-flow time by road" if by_road else "the straight line"
    lines = [
        f"Fitted on {counted(calibration.calls, 'call')}, by {basis} from the nearest station.",
        f"The median response is {listed(at)}.",
        f"At {_travel_text(fitted, middle)}, 8 calls in 10 take from {low} to {high}.",
        _hours(fitted),
        _areas(fitted),
    ]
    if by_road:
        factors = calibration.road_speed_factors.items()
        speeds = [f"{name} {factor - 1:+.0%}" for name, factor in factors if "_link" not in name]
        lines.append(
            f"Speeds by class of road, against the rest: {listed(speeds)}."
            if factors
            else "No class of road has a speed of its own: that shows no clear gain."
        )
    if calibration.responder:
        nearest = (fitted.calls.came == fitted.calls.station).sum() / (fitted.calls.came >= 0).sum()
        lines.append(
            f"The nearest station came to {format_share(nearest)} of the calls that name one. A "
            "second curve, from the station that came, is stored for simulations."
        )
    return lines


def _travel_text(fitted: Fitted, travel: float) -> str:
    by_road = fitted.calibration.travel == "roads"
    return f"{_minutes(travel)} free-flow" if by_road else format_travel(travel, "m")


def station_name(fitted: Fitted, station: int | np.integer) -> str:
    stations = fitted.stations
    return stations.names[station] or stations.ids[station] or f"Station in row {station + 1}"


def _suspect_lines(fitted: Fitted) -> list[str]:
    lines = [
        f"{station_name(fitted, each.station)}: its {each.calls:,} calls fit a place "
        f"about {format_travel(round(each.shift_m, -2), 'm')} away, near "
        f"{each.lonlat[1]:.3f}, {each.lonlat[0]:.3f}."
        for each in fitted.suspects[:MOST_NAMED]
    ]
    more = len(fitted.suspects) - len(lines)
    return lines + [f"and {more:,} more in the report."] * bool(more)


def notices(fitted: Fitted) -> tuple[str, ...]:
    calls, recording, found = fitted.calls, fitted.trial.recording, []
    if capped := int((calls.minutes >= recording.cap_min).sum()):
        found.append(
            f"The log seems to stop at {_minutes(recording.cap_min)}, which {capped:,} calls have. "
            "The fit takes them as that long or longer; the test caps its predictions alike."
        )
    if recording.whole_minutes:
        found.append(
            "The log has whole minutes only, so the test rounds its predictions alike. Plans use "
            "exact times, and will count fewer calls as in time than the log does."
        )
    if (calls.came >= 0).any():
        came = totals_by(calls.came, len(fitted.stations))
        near = np.bincount(calls.station[calls.came >= 0], minlength=len(came))
        if idle := [station_name(fitted, at) for at in np.flatnonzero((near >= IDLE_CALLS) > came)]:
            found.append(
                f"No call names {listed(idle[:MOST_NAMED], len(idle))}, though nearest to many. "
                "Leave out of the sites any station that does not answer such calls."
            )
        if not fitted.calibration.responder:
            found.append(
                "There is no curve from the station that came: too few calls name one, or their "
                "times do not rise with the travel from it."
            )
    return (*fitted.notices, *found)


def row_counts(fitted: Fitted) -> dict[str, int]:
    """What became of the rows. They add up to those read, a held-out file's usable ones too."""
    tested = len(fitted.trial.calls)
    skipped = fitted.study.intake.skipped_counts
    test = "Tested on" + ", then fitted on" * (fitted.scenario.holdout is None)
    used = {"Fitted on": len(fitted.calls) - tested, test: tested}
    return used | {f"Skipped: {reason}": count for reason, count in skipped.items() if count}


def _hours(fitted: Fitted) -> str:
    factors = fitted.calibration.nearest.hour_factors
    hours = np.flatnonzero(totals_by(fitted.calls.hour))
    if (factors == 1).all():
        why = "it shows no clear gain" if len(hours) else "none is known"
        return f"The hour has no effect: {why}."
    slow, quick = hours[factors[hours].argmax()], hours[factors[hours].argmin()]
    return (
        f"By the hour, times range from {factors[quick] - 1:+.0%} at {quick:02}:00 to "
        f"{factors[slow] - 1:+.0%} at {slow:02}:00."
    )


def _areas(fitted: Fitted) -> str:
    curve = fitted.calibration.nearest
    if not curve.areas:
        return "The area has no effect: it shows no clear gain."
    some = fitted.calls.lonlat[:: len(fitted.calls) // 5000 + 1]
    low, high = np.quantile(curve.factor(some), [0.05, 0.95]) - 1
    if max(-low, high) < 0.005:
        return "The area makes next to no difference to 9 calls in 10."
    side = format_travel(round(curve.areas[-1].cell_degrees[1] * DEGREE_M, -1), "m")
    return (
        f"By area, in cells down to {side} wide, times range from {low:+.0%} to {high:+.0%} for 9 "
        "calls in 10. A new station gets no credit for a quick area."
    )


def _in_one_line(fitted: Fitted, figures: TimeFigures) -> str:
    parts = [f"{word} {figure(figures, name, 'min')}" for name, word in TRAVEL_NAMES.items()]
    if radius := fitted.scenario.radius:
        parts.append(f"{format_share(figures.covered)} within {spaced(radius)}")
    return ", ".join(parts)


def _minutes(value: float | np.ndarray) -> str:
    return format_travel(float(value), "min")
