"""The first release kept an `nnlm` model in a folder of its own kind. This reads it as a run."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from replication.nnlm.settings import NnlmSettings
from replication.runs.folder import HISTORY, METRICS, RECORD, VOCABULARY, Run, read_json, unreadable

if TYPE_CHECKING:
    import pandas as pd

CONFIG = "config.json"


def is_old(folder: Path) -> bool:
    return (folder / CONFIG).exists() and not (folder / RECORD).exists()


def old_record(folder: Path) -> dict[str, Any]:
    config = read_json(folder / CONFIG)
    try:
        settings = config["settings"] | {"text": "+".join(config["text"])}
        versions = {"format_version": config["format_version"], "results_version": 1}
    except (KeyError, TypeError) as error:
        raise unreadable(folder / CONFIG, f"it has no {error}") from None
    return versions | {"kind": NnlmSettings.kind, "settings": settings, "corpus": None}


class OldRun(Run):
    def document(self, name: str) -> Any:
        if name == VOCABULARY:
            return {"words": read_json(self.folder / CONFIG)["words"]}
        return super().document(METRICS)["history"] if name == HISTORY else super().document(name)

    @cached_property
    def predictions(self) -> "pd.DataFrame":
        """It kept none."""
        import pandas as pd

        return pd.DataFrame({"token": [], "loss": []})
