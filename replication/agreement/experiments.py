"""The figures of Bernardy & Lappin (2017): which runs each one shows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from data_prep.agreement.splits import MAX_SHARE
from replication.agreement import figures
from replication.agreement.figures import Curve
from replication.agreement.settings import CLASSIFIERS, METHODS, AgreementSettings
from replication.experiment import Experiment
from replication.scales import Plan
from replication.settings import short_count

VOCABULARIES = (100, 10_000, 100_000)
SHARES = (10, 50, 90)
BEST: dict[str, Any] = {
    "layers": 2,
    "units": 1350,
    "dropout": 0.1,
    "vocab": 100_000,
    "embedding": 150,
}
Curves = dict[str, Curve]

_LABELS: dict[str, Callable[[Any], str]] = {
    "vocab": lambda size: f"vocabulary {short_count(size)}",
    "train_share": "{}% of the corpus".format,
    "model": CLASSIFIERS.__getitem__,
    "units": "{} units".format,
    "layers": lambda layers: f"{layers} layer{'s' * (layers > 1)}",
    "dropout": "dropout {:g}".format,
    "embedding": "embedding {}".format,
    "original": lambda original: "Keras 1's cells, reading padding" if original else "benchmark",
}


def label(settings: AgreementSettings, varied: str) -> str:
    """From the settings really used, which a scale may have shrunk."""
    text = _LABELS[varied](getattr(settings, varied))
    return text if varied == "train_share" else on_share(text, settings)


def on_share(text: str, settings: AgreementSettings) -> str:
    return text if settings.train_share == MAX_SHARE else f"{text} ({settings.train_share}% share)"


def varying(name: str, values: Sequence[Any], plan: Plan, **fixed: Any) -> Curves:
    runs = [plan.classifier(**fixed, **{name: value}) for value in values]
    return {label(run, name): Curve(run) for run in runs}


def _units(plan: Plan) -> Curves:
    large = [plan.large(units=units) for units in (450, 1350)]
    curves = varying("units", (150, 50, 450), plan)
    return curves | {label(run, "units"): Curve(run) for run in large}


def _best(plan: Plan) -> Curves:
    best, benchmark = plan.large(**BEST), plan.large()
    return {
        on_share("benchmark", benchmark): Curve(benchmark),
        on_share(f"2×{best.units}, dropout 0.1, 100k, embedding 150", best): Curve(best),
    }


def _methods(plan: Plan) -> Curves:
    model = plan.language_model()
    return {on_share(text, model): Curve(model, method) for method, text in METHODS.items()}


def _language_model(plan: Plan) -> Curves:
    benchmark, cnn = plan.language_model_rival(), plan.language_model_rival(model="cnn")
    ours = {text: curve for text, curve in _methods(plan).items() if "released" not in text}
    rivals = {on_share("benchmark LSTM", benchmark): benchmark, on_share("CNN", cnn): cnn}
    return {text: Curve(run) for text, run in rivals.items()} | ours


def _original(plan: Plan) -> Curves:
    return varying("original", (False, True), plan) if plan.scale.has_paper_settings else {}


def _share_grid(plan: Plan) -> dict[str, list[AgreementSettings]]:
    return {
        _LABELS["vocab"](size): [plan.classifier(vocab=size, train_share=s) for s in SHARES]
        for size in (VOCABULARIES if plan.scale.has_paper_settings else ())
    }


def _by_attractors(
    name: str, title: str, curves: Callable[[Plan], Curves], departure: str = ""
) -> Experiment:
    return Experiment(
        f"agreement-{name}",
        title,
        lambda plan: [curve.settings for curve in curves(plan).values()],
        lambda results: figures.accuracy_by_attractors(results, curves(results.plan)),
        departure,
        in_paper=name.startswith("figure"),
    )


_CELLS = (
    "Recurrent networks skip padding and use Keras 3's cells (--original restores both), "
    "and the best epoch's weights are tested, not the last's."
)
_CNN = "The CNN is the one in the authors' code, since the paper's description of it is unclear."
_BY_VOCABULARY = (10_000, 100, 100_000)  # the benchmark comes first, so it keeps one colour

EXPERIMENTS = (
    Experiment(
        "agreement-figure-1",
        "The CNN",
        lambda plan: [plan.classifier(model="cnn")],
        figures.cnn_layers,
        _CNN,
    ),
    _by_attractors(
        "figure-2a", "Vocabulary size, LSTM", partial(varying, "vocab", _BY_VOCABULARY), _CELLS
    ),
    _by_attractors(
        "figure-2b",
        "Vocabulary size, CNN",
        partial(varying, "vocab", _BY_VOCABULARY, model="cnn"),
        f"{_CNN} The best epoch's weights are tested, not the last's.",
    ),
    _by_attractors(
        "figure-3a",
        "Training share",
        partial(varying, "train_share", (90, 10, 50)),
        f"Every share is tested on the same 10%, not on its own remainder. {_CELLS}",
    ),
    _by_attractors(
        "figure-3b", "Architecture", partial(varying, "model", ("lstm", "gru", "cnn")), _CELLS
    ),
    _by_attractors("figure-3c", "Units", _units, _CELLS),
    _by_attractors("figure-3d", "Layers", partial(varying, "layers", (1, 2, 4)), _CELLS),
    _by_attractors("figure-3e", "Dropout", partial(varying, "dropout", (0, 0.1, 0.2, 0.5)), _CELLS),
    _by_attractors(
        "figure-3f", "Embedding width", partial(varying, "embedding", (50, 17, 150, 450)), _CELLS
    ),
    _by_attractors("figure-4", "The paper's best configuration", _best, _CELLS),
    _by_attractors(
        "figure-5",
        "The language model's two methods",
        _language_model,
        "Both methods read the distribution for the verb's position; agreement-as-released shows "
        "the other reading. Padding is not in the loss. The paper's text gives 1200 units and its "
        "caption 1000; we follow the text.",
    ),
    Experiment(
        "agreement-figure-6",
        "Test cases by attractors",
        lambda plan: [plan.classifier()],
        figures.cases_by_attractors,
    ),
    _by_attractors(
        "as-released",
        "Figure 5, scored as the authors' code appears to score it",
        _methods,
        "'As released' reads the distribution one word later, after the verb, and sums over fixed "
        "lists of verbs. That is our reading of their code, which we have not run.",
    ),
    _by_attractors("original", "What our departures change", _original),
    Experiment(
        "agreement-vocabulary-by-share",
        "Vocabulary size against the amount of data",
        lambda plan: [run for row in _share_grid(plan).values() for run in row],
        lambda results: figures.vocabulary_by_share(results, _share_grid(results.plan)),
        in_paper=False,
    ),
)
