"""A pretrained model's scores on a corpus's test cases, kept as a run so that figures find them."""

from dataclasses import dataclass
from typing import Any

from replication.settings import Settings


@dataclass(frozen=True, kw_only=True)
class ScoredSettings(Settings):
    kind = "scored"

    model: str = ""
    corpus: str = ""
    per_count: int = 0

    def headline(self) -> dict[str, Any]:
        return {"model": self.model}
