"""Score predictions of onsets, choose their threshold, and measure what quantization costs."""

from collections.abc import Callable

import numpy as np

from foreshock_codegen.agent.formats import CERTAIN, SIGNAL_BITS, Flags, Floats, Ints, to_float
from foreshock_codegen.agent.model import QuantizationLoss, Skill
from foreshock_codegen.agent.network import Network, forward, zero_state
from foreshock_codegen.agent.quantize import dequantize
from foreshock_codegen.agent.quantized import QuantizedLstm
from foreshock_codegen.agent.reference import Run
from foreshock_codegen.agent.site import LEADER_GAPS
from foreshock_codegen.agent.surges import Examples, warnings_of

Predictor = Callable[[Examples], Ints]
"""Gives probabilities [step, node], of CERTAIN."""

_DAY_MS = 86_400_000
_BASELINE_BIN_BITS = 5
_NODES_AT_ONCE = 64  # Bounds the memory that a forward pass's trace takes.


def average_precision(scores: Ints | Floats, examples: Examples) -> float:
    _, precision, recall = precision_recall(scores, examples)
    return float(np.sum(precision * np.diff(recall, prepend=0)))


def best_threshold(probability: Ints, examples: Examples) -> int:
    """The one with the highest F1 over the scored steps."""
    thresholds, precision, recall = precision_recall(probability, examples)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    return max(int(thresholds[np.argmax(f1)]), 1)


def precision_recall(scores: Ints | Floats, examples: Examples) -> tuple[Floats, Floats, Floats]:
    """Each distinct score, highest first, with the precision and recall from there up."""
    scored = examples.scored
    labels: Flags = examples.labels[scored]
    negated, rank = np.unique(-scores[scored].astype(np.float64), return_inverse=True)
    hits = np.cumsum(np.bincount(rank, weights=labels))
    return -negated, hits / np.cumsum(np.bincount(rank)), hits / hits[-1]


def skill_of(probability: Ints, threshold: int, examples: Examples, step_ms: int) -> Skill:
    """Over the scored steps, and the onsets that one of them could have foreseen."""
    warnings = warnings_of(probability, examples.surging, threshold) & examples.scored
    step, node = np.nonzero(warnings & (examples.wait <= 2 * examples.horizon))
    leads = examples.wait[step, node]
    _, earliest = np.unique(np.stack([step + leads, node]), axis=1, return_index=True)
    false = int(warnings.sum()) - len(leads)
    days = examples.scored.any(axis=1).sum() * warnings.shape[1] * step_ms / _DAY_MS
    return Skill(
        average_precision=average_precision(probability, examples),
        median_lead_s=float(np.median(leads[earliest])) * step_ms / 1000 if len(leads) else None,
        onsets_warned=len(earliest) / max(count_onsets(examples), len(earliest), 1),
        false_warnings=false / max(int(warnings.sum()), 1),
        false_warnings_per_day=false / days,
    )


def count_onsets(examples: Examples) -> int:
    """Those that follow a scored step within the horizon."""
    step, node = np.nonzero(examples.scored & examples.labels)
    return len(np.unique(np.stack([step + examples.wait[step, node], node], axis=1), axis=0))


def own_level_baseline(training: Examples) -> Predictor:
    return _frequency_table(lambda examples: examples.height, training)


def relay_baseline(training: Examples) -> Predictor:
    return _frequency_table(
        lambda examples: examples.height + examples.terms[..., LEADER_GAPS].max(axis=-1), training
    )


def _frequency_table(signal: Callable[[Examples], Ints], training: Examples) -> Predictor:
    """Predict how often an onset followed that value of one int16 signal in training."""

    def bins(examples: Examples) -> Ints:
        return (signal(examples).astype(np.int32) + 32768) >> _BASELINE_BIN_BITS

    size = 65536 >> _BASELINE_BIN_BITS
    seen = bins(training)[training.scored]
    hits = np.bincount(seen, weights=training.labels[training.scored], minlength=size)
    table = (CERTAIN * hits / (np.bincount(seen, minlength=size) + 1)).astype(np.int32)
    return lambda examples: table[bins(examples)]


def quantization_loss(
    network: Network, lstm: QuantizedLstm, run: Run, examples: Examples
) -> QuantizationLoss:
    """Compare `run`, which is that of `lstm` on `examples`, with floating point."""
    logits, total_error = _float_run(network, examples.features, run)
    _, arithmetic_error = _float_run(dequantize(lstm), examples.features, run)
    return QuantizationLoss(
        float_average_precision=average_precision(logits, examples),
        integer_average_precision=average_precision(run.probability, examples),
        arithmetic_error=arithmetic_error,
        total_error=total_error,
    )


def _float_run(network: Network, features: Ints, run: Run) -> tuple[Floats, float]:
    """The network's logits, and how far its hidden state gets from that of `run`."""
    logits, error = [], 0.0
    for first in range(0, features.shape[1], _NODES_AT_ONCE):
        nodes = slice(first, first + _NODES_AT_ONCE)
        inputs = to_float(np.ascontiguousarray(features[:, nodes].transpose(0, 2, 1)), SIGNAL_BITS)
        trace = forward(network, inputs, zero_state(network, inputs.shape[2]))
        exact = to_float(run.hidden[:, nodes].transpose(0, 2, 1), SIGNAL_BITS)
        error = max(error, float(np.abs(trace.hidden[1:] - exact).max()))
        logits.append(trace.logits)
    return np.concatenate(logits, axis=1), error
