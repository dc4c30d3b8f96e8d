"""From a corpus's files to its cached store."""

import codecs
import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from tqdm import tqdm

from data_prep.agreement import grammar
from data_prep.agreement.blocks import Block, block_of
from data_prep.agreement.cases import MAX_WORDS, PRESENT_VERBS
from data_prep.agreement.reading import SUFFIXES, read_blocks
from data_prep.agreement.shards import Counts, join_shards, merge_counts, write_shard
from data_prep.agreement.store import FORMAT_VERSION, Store
from data_prep.errors import InputError
from data_prep.files import content_digest, find_files
from data_prep.workers import core_count, worker_pool

RULES_VERSION = 1  # raise it when the same files would give other cases
_TOTALS = ("sentences", "words", "cases", "plural", "skipped_long", "skipped_words", "skipped_bad")
_BYTES_WORTH_WORKERS = 1_000_000

Source = Callable[[], Iterable[Block]]


def prepare(
    paths: Sequence[Path],
    out: Path,
    *,
    encoding: str = "utf-8",
    skip_bad: bool = False,
    jobs: int | None = None,
) -> Store:
    """The store for these files and folders, or for the generated grammar if there are none."""
    sources: list[Source]
    flags: list[str] = []  # that name this corpus again
    if paths:
        encoding = _codec(encoding)
        files = find_files(paths, SUFFIXES)
        by_content = sorted((content_digest(file), file) for file in files)
        sources = [partial(read_blocks, file, encoding, skip_bad) for _, file in by_content]
        identity: list[Any] = [[digest for digest, _ in by_content], encoding, skip_bad]
        name = ", ".join(path.resolve().name for path in paths[:3])
        name += f" and {len(paths) - 3} more" if len(paths) > 3 else ""
        flags += ["--corpus", *(str(path.resolve()) for path in paths)]
        flags += ["--encoding", encoding] * (encoding != "utf-8") + ["--skip-bad"] * skip_bad
        if sum(file.stat().st_size for file in files) < _BYTES_WORTH_WORKERS:
            jobs = 1
    else:
        sources = [partial(_generate, part) for part in range(grammar.PARTS)]
        identity, name = ["generated", grammar.VERSION], "generated corpus"
    key = hashlib.sha256(json.dumps([RULES_VERSION, identity]).encode()).hexdigest()[:12]
    folder = out / "corpora" / key
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f".{key}.lock")):
            if not folder.exists():
                about = {"id": key, "name": name, "generated": not paths, "flags": flags}
                _build(sources, folder, about, min(jobs or core_count(), len(sources)))
    return Store(folder)


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"--encoding: {encoding!r} is not a text encoding") from None
    return codecs.lookup(encoding).name


def _generate(part: int) -> Iterator[Block]:
    yield block_of(grammar.sentences(part))


def _counted(blocks: Iterable[Block], bar: tqdm) -> Iterator[Block]:
    for block in blocks:
        bar.update(len(block.tokens))
        yield block


def _write_source(source: Source, shard: Path) -> Counts:
    return write_shard(source(), shard)


def _build(sources: list[Source], folder: Path, about: dict[str, Any], jobs: int) -> None:
    unfinished = folder.with_name(f".partial-{folder.name}")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    shards = [unfinished / f"shard{index}.npy" for index in range(len(sources))]
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, unfinished, ignore_errors=True)
        apply: Any = stack.enter_context(worker_pool(jobs)).map if jobs > 1 else map
        progress = partial(tqdm, desc=f"reading {about['name']}", leave=False, delay=1)
        if len(sources) == 1:
            bar = stack.enter_context(progress(unit=" words", unit_scale=True))
            parts = [write_shard(_counted(sources[0](), bar), shards[0])]
        else:
            parts = apply(_write_source, sources, shards)
            parts = stack.enter_context(progress(parts, total=len(shards), unit="file"))
        counts = merge_counts(shards, parts)
        if not counts.totals["cases"]:
            raise InputError(f"{about['name']}: no agreement case, because {_missing(counts)}")
        summary = {
            "format_version": FORMAT_VERSION,
            **about,
            **{key: counts.totals[key] for key in _TOTALS},
            "by_attractors": [
                {"attractors": count, "n": n} for count, n in sorted(counts.attractors.items())
            ],
            **join_shards(shards, counts, unfinished),
        }
        (unfinished / "corpus.json").write_text(json.dumps(summary, indent=1))
        unfinished.rename(folder)


def _missing(counts: Counts) -> str:
    if not counts.totals["sentences"]:
        return f"it has no readable sentence of at most {MAX_WORDS} words"
    if not counts.totals["subjects"]:
        return "no word is labelled as a subject (nsubj, nsubj:pass, nsubjpass or SBJ)"
    if PRESENT_VERBS.isdisjoint(pair.partition("\t")[2] for pair in counts.pairs):
        return "no word has a present-tense Penn tag (VBZ or VBP) in the XPOS column"
    return "no present-tense verb follows its subject"
