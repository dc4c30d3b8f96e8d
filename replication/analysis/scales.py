"""How much of the papers' settings a sweep uses. Each task's `scales.py` has the details."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    name: str
    about: str
    gives_verdicts: bool


SCALES = {
    scale.name: scale
    for scale in (
        Scale("smoke", "every code path on tiny data, so its numbers mean nothing", False),
        Scale("quick", "less data and smaller networks, so it is not a replication", False),
        Scale("overnight", "the papers' settings, with the costliest runs reduced", True),
        Scale("paper", "the papers' settings and grids", True),
    )
}
