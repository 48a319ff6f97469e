"""The training report: one HTML file."""

from collections.abc import Sequence
from pathlib import Path

from foreshock.drawing.page import write_page
from foreshock.drawing.style import as_data_url, house_style
from foreshock.training.figures import example_figure, leaders_map, messages_figure, skill_figure
from foreshock.training.inputs import Inputs
from foreshock.training.scores import TRUE_WITHIN_HORIZONS, Score
from foreshock.training.study import Study
from foreshock.training.summary import SCORE_HEADINGS, describe, duration, score_rows


def write_report(file: Path, inputs: Inputs, study: Study, scores: Sequence[Score]) -> None:
    """`scores` are the study's own, and then those to compare it with."""
    with house_style():
        figures = {"map": leaders_map(study.model), "messages": messages_figure(study)}
        if study.score.onsets.any():
            figures |= {"skill": skill_figure(scores), "example": example_figure(inputs, study)}
        images = {name: as_data_url(figure) for name, figure in figures.items()}
    step_s = inputs.series.step_s
    write_page(
        file,
        "foreshock.training",
        "training.html.j2",
        inputs=inputs,
        study=study,
        summary=describe(inputs, study),
        headings=SCORE_HEADINGS,
        rows=score_rows(scores),
        steps=lambda count: duration(count * step_s),
        true_within=TRUE_WITHIN_HORIZONS * study.model.horizon_steps,
        messages=study.messages_per_day,
        images=images,
    )
