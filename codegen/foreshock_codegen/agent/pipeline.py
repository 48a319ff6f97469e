"""From streams of levels to a quantized agent with its report."""

from foreshock_codegen.agent import evaluation
from foreshock_codegen.agent.features import Levels, Streams
from foreshock_codegen.agent.footprint import measure_footprint
from foreshock_codegen.agent.formats import FORMAT_VERSION, MAX_HIDDEN
from foreshock_codegen.agent.generate import lstm_sources
from foreshock_codegen.agent.model import QuantizedAgent, Report, Skill
from foreshock_codegen.agent.quantize import quantize
from foreshock_codegen.agent.reference import run_lstm
from foreshock_codegen.agent.surges import Examples, examples_of, onsets_of
from foreshock_codegen.agent.training import Progress, fit
from foreshock_codegen.errors import InputError

_FITTING_SHARE = 0.7  # Of the time taken; evaluation takes the rest.


def train_agent(
    training: Streams,
    validation: Streams,
    test: Streams,
    *,
    levels: Levels,
    step_ms: int,
    horizon_steps: int,
    hidden: int = 16,
    updates: int = 1500,
    seed: int = 0,
    progress: Progress | None = None,
) -> QuantizedAgent:
    """`training` gives the weights, `validation` the threshold and `test` the report."""
    _check_settings(levels, horizon_steps, hidden)
    tell = progress or (lambda _: None)
    learn = _examples("training", training, levels, horizon_steps)
    tune = _examples("validation", validation, levels, horizon_steps)
    held_out = _examples("test", test, levels, horizon_steps)

    network = fit(
        learn,
        hidden=hidden,
        updates=updates,
        seed=seed,
        progress=lambda done: tell(done * _FITTING_SHARE),
    )
    lstm = quantize(network)
    threshold = evaluation.best_threshold(run_lstm(lstm, tune.features).probability, tune)
    run = run_lstm(lstm, held_out.features)
    report = Report(
        onsets=int(onsets_of(held_out.surging).sum()),
        agent=evaluation.skill_of(run.probability, threshold, held_out, step_ms),
        own_level=_baseline_skill(evaluation.own_level_baseline(learn), tune, held_out, step_ms),
        relay=_baseline_skill(evaluation.relay_baseline(learn), tune, held_out, step_ms),
        quantization=evaluation.quantization_loss(network, lstm, run, held_out),
        footprint=measure_footprint(lstm_sources(lstm, threshold)),
    )
    tell(1.0)
    return QuantizedAgent(
        version=FORMAT_VERSION,
        lstm=lstm,
        threshold=threshold,
        onset_level=levels.onset,
        clear_level=levels.clear,
        step_ms=step_ms,
        horizon_steps=horizon_steps,
        report=report,
    )


def _check_settings(levels: Levels, horizon_steps: int, hidden: int) -> None:
    if not -32768 <= levels.clear <= levels.onset <= 32767:
        raise InputError(
            f"a surge cannot start at {levels.onset} and clear at {levels.clear}",
            place="levels",
            remedy="Use 16-bit levels, with the clear level no higher than the onset level.",
        )
    if horizon_steps < 1:
        raise InputError(
            f"{horizon_steps} steps is no horizon", place="horizon_steps", remedy="Use 1 or more."
        )
    if not 1 <= hidden <= MAX_HIDDEN:
        raise InputError(
            f"the kernel cannot have {hidden} units",
            place="hidden",
            remedy=f"Use 1 to {MAX_HIDDEN}.",
        )


def _examples(purpose: str, streams: Streams, levels: Levels, horizon_steps: int) -> Examples:
    examples = examples_of(streams, levels, horizon_steps)
    if not (examples.labels & examples.scored).any():
        raise InputError(
            f"the {purpose} streams hold no onset to predict",
            remedy="Choose an onset level between their quiet and their highest levels.",
        )
    return examples


def _baseline_skill(
    predict: evaluation.Predictor, tune: Examples, held_out: Examples, step_ms: int
) -> Skill:
    threshold = evaluation.best_threshold(predict(tune.features), tune)
    return evaluation.skill_of(predict(held_out.features), threshold, held_out, step_ms)
