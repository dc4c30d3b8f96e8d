"""From a run's folder or an hf: name to its scorer."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from data_prep.errors import InputError
from replication.agreement.settings import ClassifierSettings, LanguageModelSettings
from replication.dyck.settings import DyckSettings
from replication.nnlm.settings import NnlmSettings
from replication.registry import load_run
from replication.runs.folder import Run
from replication.runs.launch import check_models_package
from replication.score.agreement import AgreementClassifier, AgreementLanguageModel
from replication.score.causal import CausalModel
from replication.score.hugging_face import HF, is_masked
from replication.score.masked import MaskedModel
from replication.score.saved import SavedRun
from replication.score.scorer import ModelOptions, Scorer
from replication.score.streams import DyckRun, TextRun

SAVED: dict[type, Callable[[Run, ModelOptions], SavedRun]] = {
    ClassifierSettings: AgreementClassifier,
    LanguageModelSettings: AgreementLanguageModel,
    DyckSettings: DyckRun,
    NnlmSettings: TextRun,
}


def _refuse(options: ModelOptions, model: str, *names: str) -> None:
    for spec in fields(options):
        if spec.name in names and getattr(options, spec.name) != spec.default:
            raise InputError(f"--{spec.name.replace('_', '-')} does not apply to {model}")


def saved_scorer(run: Run, options: ModelOptions) -> SavedRun:
    if type(run.settings) not in SAVED:
        raise InputError(f"{run.folder}: this run trained no model, so there is none to score")
    _refuse(options, "a run of this toolkit", "precision", "start", "pll")
    check_models_package()
    return SAVED[type(run.settings)](run, options)


def open_model(name: str, options: ModelOptions) -> Scorer:
    if not name.startswith(HF):
        return saved_scorer(load_run(Path(name)), options)
    if is_masked(name):
        _refuse(options, "a masked model", "start")
        return MaskedModel(name, options)
    _refuse(options, "a causal model", "pll")
    return CausalModel(name, options)
