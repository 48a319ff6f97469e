"""A study in words, for the terminal and the report alike."""

from collections.abc import Sequence

from foreshock.clock import brief_time, iso_time
from foreshock.training.inputs import Inputs
from foreshock.training.scores import DAY_S, Score
from foreshock.training.study import Study
from foreshock_codegen.agent.formats import CERTAIN
from foreshock_codegen.agent.readers.sensors import CLEAR_PERCENTILE, ONSET_PERCENTILE

SCORE_HEADINGS = (
    *("Predictor", "Average precision", "Onsets warned"),
    *("Median lead", "False alarms a day, per node"),
)
_UNITS = (("d", DAY_S), ("h", 3600), ("min", 60))
_UNKNOWN = "\N{EN DASH}"


def duration(seconds: float) -> str:
    unit, size = next((each for each in _UNITS if seconds >= each[1]), ("s", 1))
    return f"{seconds / size:.4g} {unit}"


def describe(inputs: Inputs, study: Study) -> list[tuple[str, str]]:
    series, model, split = inputs.series, study.model, inputs.training_rows
    links = sum(len(node.leaders) for node in model.nodes)
    chosen = "found in the training rows" if model.report else "to the nearest sensors"
    source = chosen if inputs.edges is None else "from the edges file"
    messages = study.messages_per_day
    per_row = messages.mean() * series.step_s / DAY_S
    steps = len(series.times) - split
    return [
        ("Series", f"{len(series.names)} sensors, a row every {duration(series.step_s)}"),
        ("Training", f"{split:,} rows from {brief_time(series.times[0])}"),
        (
            "Test",
            f"{steps:,} rows from {brief_time(series.times[split])}, "
            f"with {study.score.onsets.sum():,} onsets",
        ),
        ("Levels", _levels(inputs)),
        ("Horizon", duration(model.horizon_steps * series.step_s)),
        ("Threshold", f"{model.threshold / CERTAIN:.2f}, {_threshold_source(study)}"),
        ("Leaders", f"{links} subscriptions, {source}" if links else "none"),
        (
            "Messages",
            f"{messages.mean():.3g} a day per node, or {per_row:.2f}"
            f" a row; the busiest sends {messages.max():.3g} a day",
        ),
    ]


def _threshold_source(study: Study) -> str:
    if (report := study.model.report) is None:
        return "that of the rules, as the training rows hold no onset"
    return f"the best F1 on {'the last' if report.held_out else 'all the'} training rows"


def _levels(inputs: Inputs) -> str:
    if not inputs.defaulted:
        return "from the sensors file"
    return (
        f"from the training rows at {len(inputs.defaulted)} of {len(inputs.sensors)} sensors; with "
        f"neither level given, onset is in the worst {100 - ONSET_PERCENTILE}% of readings, and "
        f"clear outside the worst {100 - CLEAR_PERCENTILE}%"
    )


def score_rows(scores: Sequence[Score]) -> list[tuple[str, ...]]:
    """Under SCORE_HEADINGS."""
    return [
        (
            score.name,
            _UNKNOWN if score.average_precision is None else f"{score.average_precision:.3f}",
            _UNKNOWN if score.warned_share is None else f"{score.warned_share:.0%}",
            _UNKNOWN if score.median_lead_s is None else duration(score.median_lead_s),
            f"{score.false_alarms_per_day:.3g}",
        )
        for score in scores
    ]


def as_json(inputs: Inputs, study: Study, scores: Sequence[Score]) -> dict[str, object]:
    return {
        "test_from": iso_time(inputs.test_from),
        "onsets": int(study.score.onsets.sum()),
        "threshold": study.model.threshold / CERTAIN,
        "messages_per_node_per_day": float(study.messages_per_day.mean()),
        "scores": [
            {
                "name": score.name,
                "average_precision": score.average_precision,
                "onsets_warned": score.warned_share,
                "median_lead_s": score.median_lead_s,
                "false_alarms_per_node_per_day": score.false_alarms_per_day,
            }
            for score in scores
        ],
    }
