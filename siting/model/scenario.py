"""Every option, declared once. The command line, Python keywords and scenario files follow."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

from siting.model import options as parse
from siting.model import standards, week
from siting.model.durations import Duration, duration, recorded_duration
from siting.model.errors import InputError, suggest
from siting.model.nouns import Noun
from siting.model.options import Option, flag, option
from siting.model.quantities import Quantity

if TYPE_CHECKING:
    from siting.model.service_rules import ServiceRules
MOST_UNITS = 10_000
MOST_VEHICLES_PLACED = 1_000  # with --job: the search holds a figure for each pair of sites
MOST_CALLS_PER_DAY = 50_000  # drawn at random: every run simulates a whole week
LINKAGES = ("ward", "single", "complete", "average", "centroid")
METHODS = ("kmeans", "cover", "median", "center", *LINKAGES, "divisive", "em")
SEEDINGS = ("k-means++", "random")

Source = Any  # a path, optionally FILE#LAYER, or a DataFrame or GeoDataFrame
Sources = Any  # a source, or a tuple of two or more
Filters = tuple[str, ...] | dict[str, Any]  # ("COLUMN=A,B", "COLUMN!=C"), or {column: values}

QUESTION, SITES, TRAVEL, LIMITS = "The question", "Sites", "Travel", "Real-life limits"
FLEET = "Vehicles"
READING, SEARCH, REPORT = "Reading the accidents", "The search", "The report"
RECORDS = "The recorded responses"

_length = parse.quantity("m", example="500m or 12km")


# fmt: off
@dataclass(frozen=True, eq=False)
class Scenario:
    """One question about one set of accidents. `None` means that an option was not given."""

    accidents: tuple[Source, ...] = ()

    units: int | None = option(
        QUESTION, "N", "New units to open; existing ones come on top.", parse.whole(0, MOST_UNITS))
    radius: Quantity | None = option(
        QUESTION, "8km|8min", "How near a unit must be: 500m, 8km, 5mi, 8min.",
        parse.quantity("m", "min", example="8km, 5mi or 8min"))
    cover: Quantity | None = option(
        QUESTION, "90%", "Share of the weight to reach within the radius. Default 100%.",
        parse.share)
    method: str | None = option(
        QUESTION, "NAME", f"One of {', '.join(METHODS)}. Default: cover with a radius; else "
        "median with candidates, roads or a matrix; else kmeans.", parse.one_of(*METHODS))
    choose_k: str | None = option(
        QUESTION, "RULE", "How the number of units is chosen when nothing else settles it: "
        "elbow (default), silhouette, bic or dendrogram.",
        parse.one_of("elbow", "silhouette", "bic", "dendrogram"))
    max_units: int = option(
        QUESTION, "N", "The most units that --choose-k looks at.", parse.whole(1, 500), default=20)
    future: bool = option(
        QUESTION, "", "Plan for accidents still to come: the target is for those, not for the "
        "file's.", parse.switch, default=False)
    cut: Quantity | None = option(
        QUESTION, "12km", "Cut a hierarchy at this height.", _length)

    sites: Sources = option(
        SITES, "FILE", "The sites to measure. May be repeated.", parse.sources, repeats=True)
    existing: Sources = option(
        SITES, "FILE", "Units that stay open. May be repeated.", parse.sources, repeats=True)
    candidates: Sources = option(
        SITES, "FILE", "The only places where new units may go. May be repeated.", parse.sources,
        repeats=True)
    sites_only: Filters = option(
        SITES, "COLUMN=A,B", "Keep some of the sites to measure.", parse.filters, default=(),
        repeats=True)
    existing_only: Filters = option(
        SITES, "COLUMN=A,B", "Keep some existing units.", parse.filters, default=(), repeats=True)
    candidates_only: Filters = option(
        SITES, "COLUMN=A,B", "Keep some candidates.", parse.filters, default=(), repeats=True)

    response: Duration | None = option(
        RECORDS, "DURATION", "Each call's recorded time: a column with its unit (attendance:s), or "
        'two columns of moments ("Dispatched,Arrived").', recorded_duration)
    responder: str | None = option(
        RECORDS, "COLUMN", "The id or name of the station that came.", parse.text)

    distance: str = option(
        TRAVEL, "KIND", "Straight lines on the sphere (haversine) or on a true-to-scale map "
        "(projected).", parse.one_of("haversine", "projected"), default="haversine")
    speed: Quantity | None = option(
        TRAVEL, "50km/h", "Turn straight-line distance into time.",
        parse.quantity("m/min", example="50km/h or 30mph"))
    delay: Quantity | None = option(
        TRAVEL, "90s", "Time before a unit starts to move.",
        parse.quantity("min", example="90s or 2min", zero=True))
    calibration: Any = option(
        TRAVEL, "FOLDER|FILE|none", "Response times as siting calibrate fitted them, in place "
        "of --speed and --delay. none gives free-flow road times.", parse.calibration)
    roads: Source = option(
        TRAVEL, "FILE", "Travel along these roads: OpenStreetMap, or any file of lines.",
        parse.source)
    road_speeds: str | dict[str, Any] | None = option(
        TRAVEL, "CLASS=SPEED,...", "Speeds for roads that state none, such as "
        "residential=25km/h,primary=40mph.", parse.text_or_mapping)
    speed_column: str | None = option(
        TRAVEL, "COLUMN[:UNIT]", "The speed column in a file of road lines, such as limit:mph.",
        parse.text)
    direction: str = option(
        TRAVEL, "WAY", "By road: to-accident (crews) or to-site (patients).",
        parse.one_of("to-accident", "to-site"), default="to-accident")
    max_off_road: Quantity = option(
        TRAVEL, "500m", "A point farther than this from a road is unreachable.", _length,
        default=_length("500m"))
    matrix: Source = option(
        TRAVEL, "FILE", "Your own travel table: site, accident, and metres, km, seconds or "
        "minutes.", parse.source)

    capacity: float | str | None = option(
        LIMITS, "N|COLUMN", "The most accidents that a unit takes over the input's period.",
        parse.amount_or_column)
    load: str | None = option(
        LIMITS, "COLUMN", "What each accident counts against capacity. Default 1.", parse.text)
    backup: int = option(
        LIMITS, "N", "An accident is covered only when this many units reach it.",
        parse.whole(1, 10), default=1)
    busy: Quantity | None = option(
        LIMITS, "30%", "The share of time that a unit is out; cover is then expected cover.",
        parse.share)
    move: int | None = option(
        LIMITS, "N", "At most this many existing units may move.", parse.whole(1, MOST_UNITS))
    close: int | None = option(
        LIMITS, "N", "Close the N existing units whose loss hurts least.",
        parse.whole(1, MOST_UNITS))
    budget: float | None = option(
        LIMITS, "AMOUNT", "The most that new sites may cost together.", parse.amount)
    site_cost: str | None = option(
        LIMITS, "COLUMN", "The candidates' column of prices.", parse.text)
    each: bool = option(
        LIMITS, "", "The target holds in each --by group.", parse.switch, default=False)
    also: tuple[str, ...] = option(
        LIMITS, '"100% within 15min"', 'A further standard; add "for severity=Fatal" if it is for '
        "some accidents. May be repeated.", standards.standards, default=(), repeats=True)
    stages: str | None = option(
        LIMITS, "2,4,6", "New units open by the end of each stage; none closes later.",
        standards.stages)

    job: Duration | None = option(
        FLEET, "DURATION", "Simulate the vehicles. From arrival until one is free again: a mean "
        '(45min), a column (job:min) or two of moments ("Arrived,Free").', duration)
    vehicles: int | str | None = option(
        FLEET, "N|COLUMN", "Vehicles at each existing or given site. Default 1.",
        parse.whole_or_column(MOST_UNITS))
    calls_per_day: float | Quantity | None = option(
        FLEET, "N|120%", "The whole workload, or a share of the file's. Calls are then drawn at "
        "random.", parse.amount_or_share)

    weight: str | dict[str, Any] | None = option(
        READING, "RULE", "A column, a sum (killed+injured) or a scale "
        "(severity:Fatal=10,Serious=5,Slight=1).", parse.text_or_mapping)
    id: str | None = option(
        READING, "COLUMN[,COLUMN]", "Names an accident; rows that share an id count once. Usual "
        "names are found; none counts every row.", parse.text)
    only: Filters = option(
        READING, "COLUMN=A,B", "Keep some accidents; != excludes, and >, >=, < and <= compare "
        "numbers. May be repeated.", parse.filters, default=(), repeats=True)
    since: str | None = option(
        READING, "DATE", "Keep accidents from this ISO date or year on.", parse.text)
    until: str | None = option(
        READING, "DATE", "Keep accidents up to and including this ISO date or year.", parse.text)
    hours: str | None = option(
        READING, "22:00-06:00", "Keep accidents from the first time up to the second.", week.hours)
    days: str | None = option(
        READING, "Sat,Sun", "Keep accidents on these days of the week.", week.days)
    date: str | None = option(
        READING, "COLUMN", "The date column, or YEAR,MONTH,DAY columns.", parse.text)
    date_order: str | None = option(
        READING, "ORDER", "day-first, month-first or year-first, where the dates leave it open.",
        parse.one_of("day-first", "month-first", "year-first"))
    time: str | None = option(
        READING, "COLUMN", "The column of clock times or hours, or HOUR,MINUTE columns.",
        parse.text)
    within: Source = option(
        READING, "FILE|W,S,E,N", "The study area: a polygon file or west,south,east,north.",
        parse.source_or_value)
    lon: str | None = option(READING, "COLUMN", "The longitude or easting column.", parse.text)
    lat: str | None = option(READING, "COLUMN", "The latitude or northing column.", parse.text)
    layer: str | None = option(READING, "NAME", "The layer or sheet to read.", parse.text)
    hidden_rows: str | None = option(
        READING, "skip|keep", "What to do with the rows that a workbook's filter hides.",
        parse.one_of("skip", "keep"))
    crs: str | None = option(
        READING, "EPSG:CODE", "The system of coordinates that state none.", parse.text)
    encoding: str | None = option(
        READING, "NAME", "The code page, such as cp1250, of text that is not Unicode. Default: "
        "detected.", parse.text)
    keep_outliers: bool = option(
        READING, "", "Take every position as it stands, however stray it looks.", parse.switch,
        default=False)
    keep_at: tuple[str, ...] = option(
        READING, "LON,LAT", "This position is real, though it looks stray. May be repeated.",
        parse.positions, default=(), repeats=True)
    drop_at: tuple[str, ...] = option(
        READING, "LON,LAT", "Leave out the accidents at this position, such as a geocoder's "
        "default. May be repeated.", parse.positions, default=(), repeats=True)

    seed: int = option(
        SEARCH, "N", "The same input and seed give the same plan.", parse.whole(0, 2**32 - 1),
        default=0)
    starts: int | None = option(
        SEARCH, "N", "Starts for each number of units.", parse.whole(1, 10_000))
    max_iter: int | None = option(
        SEARCH, "N", "The most rounds in one run.", parse.whole(1, 100_000))
    init: Source = option(
        SEARCH, "KIND|FILE", "k-means++ (default), random, or a file of starting centres.",
        parse.source_or_value)
    time_limit: float | None = option(
        SEARCH, "SECONDS", "Search for this long, then give the best plan and its bound.",
        parse.seconds)

    by: Source = option(
        REPORT, "COLUMN|FILE", "Break the results down by a column, a file of polygons, or hour, "
        "weekday, month or year.", parse.source_or_value)
    holdout: Source = option(
        REPORT, "DATE|FILE", "Accidents from this date on, or in this file, never steer the plan "
        "and are measured apart.", parse.source_or_value)
    explain: bool = option(
        REPORT, "", "Show what each rule for the number of units would choose.", parse.switch,
        default=False)
    stability: bool = option(
        REPORT, "", "Plan again on resampled accidents, and say which sites are firm.",
        parse.switch, default=False)
    public: bool = option(
        REPORT, "", "Put only aggregated cells in the report, and no accident's position.",
        parse.switch, default=False)
    public_names: bool = option(
        REPORT, "", "Name the sites on a --public page. Only if no site's name or id comes from "
        "an accident.", parse.switch, default=False)
    tiles: str | None = option(
        REPORT, "URL", "The base map's tiles, with {z}/{x}/{y}; or none.", parse.tile_url)
    noun: str = option(
        REPORT, "WORD", "What to call a unit, such as ward. Write an unusual plural after a slash.",
        parse.noun, default="unit")
    title: str | None = option(REPORT, "TEXT", "The report's heading.", parse.text)
    name: str | None = option(REPORT, "TEXT", "The plan's name, and its folder's.", parse.text)
    # fmt: on

    @classmethod
    def of(cls, accidents: Any, given: Mapping[str, Any]) -> "Scenario":
        """Check and convert options as users give them."""
        values = {}
        for name, value in given.items():
            if name not in OPTIONS:
                raise InputError(f"There is no option {name!r}. {suggest(name, OPTIONS)}")
            try:
                if value is not None:
                    values[name] = OPTIONS[name].parse(value)
            except InputError as error:
                raise InputError(f"{flag(name)} {error}") from None
        if values.get("public_names") and not values.get("public"):
            raise InputError("--public-names needs --public.")
        return cls(parse.each_source(accidents), **values)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {
            name: value
            for name, default in DEFAULTS.items()
            if (value := getattr(self, name)) is not None and (default is None or value != default)
        }

    @property
    def chosen_method(self) -> str:
        """The method that answers the question; `given` when sites are only measured."""
        if self.sites is not None:
            return "given"
        if self.method:
            return self.method
        if self.radius or self.job:
            return "cover"
        placed = any(source is not None for source in (self.candidates, self.roads, self.matrix))
        return "median" if placed or self.limited else "kmeans"

    @property
    def unit_word(self) -> Noun:
        """What every sentence calls a unit."""
        return Noun.typed("vehicle" if self.job and self.noun == "unit" else self.noun)

    @property
    def site_word(self) -> Noun:
        """And the place where one stands, which under `--job` is not the unit itself."""
        return Noun("site") if self.job else self.unit_word

    @property
    def calibrated(self) -> bool:
        """Whether a response time is a distribution, fitted to records."""
        return self.calibration not in (None, "none")

    @property
    def limited(self) -> bool:
        return not self.given().keys().isdisjoint(REAL_LIFE_LIMITS)

    @property
    def fixed_units(self) -> int | None:
        """The number of new units, if the question settles it."""
        if self.stages:
            return self.stage_units[-1]
        rearranging = self.close or (self.move and not self.cover)
        return 0 if self.units is None and rearranging else self.units

    @property
    def stage_units(self) -> tuple[int, ...]:
        return tuple(map(int, self.stages.split(","))) if self.stages else ()

    @property
    def further_standards(self) -> tuple[standards.Standard, ...]:
        return tuple(map(standards.standard, self.also))

    @property
    def nearest_serves(self) -> bool:
        """Whether an accident's nearest site alone decides how it is served and covered."""
        return self.capacity is None and not self.counts_vehicles and self.backup == 1

    @property
    def counts_vehicles(self) -> bool:
        """Whether a unit is a vehicle, of which a site may hold several."""
        return self.job is not None or self.busy is not None

    @property
    def service_rules(self) -> "ServiceRules":
        from siting.model.service_rules import ServiceRules  # numpy, which --help can do without

        radius, busy = (each.value if each else None for each in (self.radius, self.busy))
        return ServiceRules(radius, self.capacity, self.backup, busy or 0.0)

    @property
    def init_file(self) -> Source:
        """The starting centres, when `init` names no way of drawing them."""
        return None if isinstance(self.init, str) and self.init in SEEDINGS else self.init

    @property
    def target(self) -> float | None:
        """The share of the weight that must lie within the radius, if there is a target."""
        if self.cover:
            return self.cover.value
        settled: tuple[Any, ...] = (self.units, self.sites, self.choose_k, self.cut, self.init_file)
        settled += (self.budget, self.stages, self.move, self.close)
        return 1.0 if self.radius and all(option is None for option in settled) else None


OPTIONS: dict[str, Option] = {f.name: f.metadata["option"] for f in fields(Scenario)[1:]}
DEFAULTS: dict[str, Any] = {name: getattr(Scenario, name) for name in OPTIONS}
def _options_in(*groups: str) -> tuple[str, ...]:
    return tuple(name for name, option in OPTIONS.items() if option.group in groups)


REAL_LIFE_LIMITS = _options_in(LIMITS)
RECORD_OPTIONS = _options_in(RECORDS)
TRAVEL_OPTIONS = _options_in(TRAVEL)
READING_OPTIONS = (*_options_in(READING), "by")
# These have no meaning where given sites are measured.
PLANNING_OPTIONS = (
    *("units", "method", "choose_k", "max_units", "cut", "candidates", "candidates_only"),
    *("move", "close", "budget", "site_cost", "starts", "max_iter", "init", "time_limit"),
    *("stages", "explain", "future", "stability"),
)
# What `compare` takes: a common basis on which to measure plans again, and how to show them.
COMPARE_OPTIONS = (
    *(name for name in _options_in(TRAVEL, READING) if name != "matrix"),
    *("radius", "capacity", "load", "backup", "busy", "also", "job", "calls_per_day", "by", "seed"),
    *("public", "public_names", "tiles", "noun", "title", "name"),
)
_CALIBRATE_OPTIONS = (
    *_options_in(RECORDS, TRAVEL, READING),
    *("sites", "sites_only", "radius", "by", "holdout", "seed", "tiles", "title", "name"),
)
_CALIBRATE_HELP: dict[str, dict[str, Any]] = {
    "radius": {"metavar": "8min", "help": "The response standard, to test the share in time."},
    "sites": {"help": "The stations that answered the calls. May be repeated."},
    "holdout": {"help": "Test on the calls from this date on, or in this file, and never fit on "
                "them. Default: test on the latest fifth, then fit on all."},
    "speed": {"help": "A straight-line speed to set the fit against."},
    "delay": {"help": "A delay to set the fit against."},
}  # fmt: skip
_ACCIDENTS = Option(
    READING, "FILE", "Measure every plan on these accidents.", parse.sources, repeats=True
)
COMMAND_OPTIONS: dict[str, dict[str, Option]] = {
    "plan": {n: OPTIONS[n] for n in OPTIONS if n not in ("sites", "sites_only", *RECORD_OPTIONS)},
    "evaluate": {
        n: OPTIONS[n] for n in OPTIONS if n not in (*PLANNING_OPTIONS, *RECORD_OPTIONS)
    },
    "compare": {"accidents": _ACCIDENTS} | {n: OPTIONS[n] for n in OPTIONS if n in COMPARE_OPTIONS},
    "calibrate": {
        n: replace(option, **_CALIBRATE_HELP.get(n, {}))
        for n, option in OPTIONS.items()
        if n in _CALIBRATE_OPTIONS and n not in ("matrix", "calibration")
    },
}
