"""Small corpora and command runners for the tests."""

import json
import os
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

from data_prep.agreement import grammar
from data_prep.agreement.cases import Sentence

ROOT = Path(__file__).parents[1]
KEYS = "The/DT/2/det keys/NNS/7/nsubj to/IN/5/case the/DT/5/det cabinet/NN/2/nmod are/VBP/7/cop here/RB/0/root"  # noqa: E501
BARKS = "It/PRP/2/nsubj barks/VBZ/0/root"


def parsed(text):
    """From "word/TAG/head/label ..."."""
    words, tags, heads, labels = zip(*(token.split("/") for token in text.split()), strict=True)
    return Sentence(list(words), list(tags), list(map(int, heads)), list(labels))


def conllu(*sentences):
    lines = []
    for sentence in sentences:
        rows = zip(*(parsed(sentence) if isinstance(sentence, str) else sentence)[:4], strict=True)
        for number, (word, tag, head, label) in enumerate(rows, 1):
            lines.append(f"{number}\t{word}\t_\t_\t{tag}\t_\t{head}\t{label}\t_\t_\n")
        lines.append("\n")
    return "".join(lines)


def generated(count, part=0):
    return list(islice(grammar.sentences(part), count))


def start(command, *arguments, cwd=ROOT, **options):
    return subprocess.Popen(
        [sys.executable, "-m", command, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def run(command, *arguments, cwd=ROOT):
    process = start(command, *arguments, cwd=cwd)
    stdout, stderr = process.communicate()
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run_json(command, *arguments, cwd=ROOT):
    finished = run(command, *arguments, "--json", cwd=cwd)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)
