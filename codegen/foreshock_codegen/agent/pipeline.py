"""From streams of levels to a quantized agent with its report."""

from foreshock_codegen.agent import evaluation
from foreshock_codegen.agent.footprint import measure_footprint
from foreshock_codegen.agent.formats import CERTAIN, FORMAT_VERSION, MAX_HIDDEN, Ints
from foreshock_codegen.agent.generate import lstm_sources
from foreshock_codegen.agent.model import QuantizedAgent, Report, Skill
from foreshock_codegen.agent.network import Network
from foreshock_codegen.agent.quantize import quantize
from foreshock_codegen.agent.reference import run_lstm
from foreshock_codegen.agent.site import MAX_STEPS
from foreshock_codegen.agent.streams import Streams, run_fleet
from foreshock_codegen.agent.surges import Examples, examples_of
from foreshock_codegen.agent.training import Progress, fit
from foreshock_codegen.errors import InputError

_FITTING_SHARE = 0.7  # Of the time taken; evaluation takes the rest.


def train_agent(
    training: Streams,
    validation: Streams,
    test: Streams,
    *,
    step_ms: int,
    hidden: int = 16,
    updates: int = 1500,
    seed: int = 0,
    progress: Progress | None = None,
) -> QuantizedAgent:
    """`training` gives the weights, `validation` the threshold and `test` the report."""
    horizon = training.sites[0].horizon
    check_settings(horizon, hidden, seed)
    tell = progress or (lambda _: None)
    learn = require_onsets("training", examples_of(training))
    tune = require_onsets("validation", examples_of(validation))
    held_out = require_onsets("test", examples_of(test))

    network = fit(
        [learn],
        hidden=hidden,
        updates=updates,
        seed=seed,
        progress=lambda done: tell(done * _FITTING_SHARE),
    )
    lstm = quantize(network)
    kernel = lstm_sources(lstm, CERTAIN)
    threshold = evaluation.best_threshold(run_fleet(kernel, validation).probability, tune)
    probability = run_fleet(kernel, test).probability
    report = report_of(network, threshold, probability, (learn, tune, held_out), step_ms=step_ms)
    tell(1.0)
    return QuantizedAgent(
        version=FORMAT_VERSION,
        lstm=lstm,
        threshold=threshold,
        step_ms=step_ms,
        horizon_steps=horizon,
        report=report,
    )


def report_of(
    network: Network,
    threshold: int,
    probability: Ints,
    examples: tuple[Examples, Examples, Examples],
    *,
    step_ms: int,
) -> Report:
    """`examples` gave the weights, gave the threshold, and are those that `probability` is of."""
    learn, tune, held_out = examples
    lstm = quantize(network)
    run = run_lstm(lstm, held_out.features)
    return Report(
        onsets=evaluation.count_onsets(held_out),
        agent=evaluation.skill_of(probability, threshold, held_out, step_ms),
        own_level=baseline_skill(evaluation.own_level_baseline(learn), tune, held_out, step_ms),
        relay=baseline_skill(evaluation.relay_baseline(learn), tune, held_out, step_ms),
        quantization=evaluation.quantization_loss(network, lstm, run, held_out),
        footprint=measure_footprint(lstm_sources(lstm, threshold)),
    )


def with_costs_of(network: Network, threshold: int, examples: Examples, report: Report) -> Report:
    """`report`, with the quantization loss and footprint of the network that is shipped."""
    lstm = quantize(network)
    run = run_lstm(lstm, examples.features)
    costs = {
        "quantization": evaluation.quantization_loss(network, lstm, run, examples),
        "footprint": measure_footprint(lstm_sources(lstm, threshold)),
    }
    return report.model_copy(update=costs)


def check_settings(horizon: int, hidden: int, seed: int) -> None:
    if not 1 <= horizon <= MAX_STEPS:
        raise InputError(
            f"{horizon} steps is no horizon", place="horizon", remedy=f"Use 1 to {MAX_STEPS}."
        )
    if seed < 0:
        raise InputError(f"{seed} is no seed", place="seed", remedy="Use 0 or more.")
    if not 1 <= hidden <= MAX_HIDDEN:
        raise InputError(
            f"the kernel cannot have {hidden} units",
            place="hidden",
            remedy=f"Use 1 to {MAX_HIDDEN}.",
        )


def require_onsets(purpose: str, examples: Examples) -> Examples:
    if not examples.has_onsets:
        raise InputError(
            f"the {purpose} rows hold no onset to predict",
            remedy="Use a longer period, or onset levels that the readings reach more often.",
        )
    return examples


def baseline_skill(
    predict: evaluation.Predictor, tune: Examples, held_out: Examples, step_ms: int
) -> Skill:
    threshold = evaluation.best_threshold(predict(tune), tune)
    return evaluation.skill_of(predict(held_out), threshold, held_out, step_ms)
