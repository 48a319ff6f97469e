"""How well one predictor did on the test rows."""

from dataclasses import dataclass

import numpy as np

from foreshock_codegen.agent import evaluation
from foreshock_codegen.agent.formats import Flags, Floats, Ints
from foreshock_codegen.agent.surges import Examples, onsets_of

DAY_S = 86_400
TRUE_WITHIN_HORIZONS = 2


@dataclass(frozen=True)
class Score:
    """Figures that need an onset, or a true warning, are None without one."""

    name: str
    average_precision: float | None
    precision: Floats
    recall: Floats
    operating_point: tuple[float, float] | None
    """Recall and precision at the threshold."""
    onsets: Ints
    """[node], as are the next two."""
    warned: Ints
    false_alarms: Ints
    leads_s: Floats
    """From the first true warning, for each onset that had one."""
    days: float

    @property
    def warned_share(self) -> float | None:
        return float(self.warned.sum() / self.onsets.sum()) if self.onsets.any() else None

    @property
    def median_lead_s(self) -> float | None:
        return float(np.median(self.leads_s)) if len(self.leads_s) else None

    @property
    def false_alarms_per_day(self) -> float:
        """At one node."""
        return float(self.false_alarms.mean() / self.days)


@dataclass(frozen=True)
class Truth:
    examples: Examples
    first_row: int
    step_s: float

    @property
    def days(self) -> float:
        return (len(self.examples.wait) - self.first_row) * self.step_s / DAY_S

    @property
    def onsets(self) -> Flags:
        """[row, node]: those that a warning in the test rows could precede."""
        onsets = onsets_of(self.examples.surging)
        onsets[: self.first_row + 1] = False
        return onsets

    def score(self, name: str, probability: Ints, threshold: int, warnings: Flags) -> Score:
        examples = self.examples.scored_from(self.first_row)
        row, node = np.nonzero(warnings & examples.scored)
        wait = examples.wait[row, node]
        true = wait <= TRUE_WITHIN_HORIZONS * examples.horizon
        foreseen = np.stack([row[true] + wait[true], node[true]])
        (_, warned), earliest = np.unique(foreseen, axis=1, return_index=True)
        average, point = None, None
        precision: Floats = np.empty(0)
        recall = precision
        if examples.has_onsets:
            average = evaluation.average_precision(probability, examples)
            cuts, precision, recall = evaluation.precision_recall(probability, examples)
            if above := int((cuts >= threshold).sum()):
                point = float(recall[above - 1]), float(precision[above - 1])
        nodes = warnings.shape[1]
        return Score(
            name,
            average,
            precision,
            recall,
            point,
            onsets=self.onsets.sum(axis=0),
            warned=np.bincount(warned, minlength=nodes),
            false_alarms=np.bincount(node[~true], minlength=nodes),
            leads_s=wait[true][earliest] * self.step_s,
            days=self.days,
        )
