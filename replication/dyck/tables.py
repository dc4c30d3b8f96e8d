"""The Dyck paper's two tables, ours beside the paper's."""

from typing import Any

import numpy as np
import pandas as pd

from replication.dyck import grids, measures, published
from replication.dyck.settings import sixteenths
from replication.experiment import Exhibit
from replication.plotting import with_interval
from replication.results import Results
from replication.verdicts import NOT_RUN


def perplexities(results: Results) -> Exhibit:
    numbers: list[dict[str, Any]] = []
    table = []
    for n, p in grids.languages(results.plan):
        planned = [s for s in grids.perplexity_table(results.plan) if (s.n, s.p) == (n, p)]
        metrics = next((run.metrics for s in planned for run in results[s]), None)
        language = {"p": sixteenths(p), "n": n, "bptt": measures.bptt_text(results, n, p)}
        row = language | {"Equation 7": f"{planned[0].language.baseline_perplexity:.3f}"}
        row["oracle"] = f"{metrics['oracle_perplexity']:.3f}" if metrics else NOT_RUN
        for network in grids.NETWORKS:
            row[network] = NOT_RUN
            paper = published.PERPLEXITY[p, network][n - 1] if network in grids.IN_PAPER else None
            if metrics and (gap := measures.table_gap(results, network, n, p)):
                oracle = metrics["oracle_perplexity"]
                ours = {k: oracle * (1 + v) for k, v in with_interval("perplexity", gap).items()}
                row[network] = f"{ours['perplexity']:.3f} ± {(ours['high'] - ours['low']) / 2:.3f}"
                numbers.append(
                    language
                    | {"p": float(p), "network": network, **ours, "gap": gap.value}
                    | {"oracle": oracle, "baseline": metrics["baseline_perplexity"]}
                    | {"test_words": metrics["words"], "paper": paper}
                )
            if paper:
                row[f"{network}, paper"] = f"{paper:.3f}"
        table.append(row)
    note = (
        "Test perplexity, averaged over the bptt values shown (the paper: 1 to 16). ± is the 95% "
        "interval of the distance from the oracle, which is the true model on our test words. "
        "The paper had other test words, and the oracle moves by about 0.01 between test sets."
    )
    return Exhibit(pd.DataFrame(numbers), table=pd.DataFrame(table), note=note)


def perplexities_by_bptt(results: Results) -> pd.DataFrame:
    """What Table 1 averages at p = 6/16, n = 4. Empty until two values are run."""
    values = measures.table_bptt(results, 4, grids.HARD)
    columns = {}
    for network in grids.NETWORKS:
        groups = [results[grids.run(results.plan, network, bptt=bptt)] for bptt in values]
        if len(values) < 2 or not all(groups):
            continue
        means = [np.mean([run.metrics["perplexity"] for run in group]) for group in groups]
        column = dict(zip(map(str, values), means, strict=True))
        if (values[0], values[-1]) == (1, 16):
            column["1 to 16, interpolated"] = np.interp(range(1, 17), values, means).mean()
        if network in grids.IN_PAPER:
            column["1 to 16, paper"] = published.PERPLEXITY[grids.HARD, network][3]
        columns[network] = column
    return pd.DataFrame(columns)


def last_brackets(results: Results) -> Exhibit:
    numbers: list[dict[str, Any]] = []
    table = []
    for n, p in grids.last_bracket_languages(results.plan):
        paper = dict(zip(published.LAST_BRACKET_COLUMNS, published.LAST_BRACKET[n, p], strict=True))
        planned = {network: grids.run(results.plan, network, n, p) for network in grids.NETWORKS}
        metrics = next((run.metrics for s in planned.values() for run in results[s]), {})
        lengths = {key: metrics.get(key) for key in ("mean_length", "mean_task_length")}
        ours = {key.replace("_", " "): f"{v:.3f}" if v else NOT_RUN for key, v in lengths.items()}
        for network, settings in planned.items():
            ours[network] = NOT_RUN
            if accuracy := measures.last_bracket(results, settings):
                score = with_interval("accuracy", accuracy)
                reach = max(accuracy.value - score["low"], score["high"] - accuracy.value)
                ours[network] = f"{accuracy.value:.4f} ± {reach:.4f}"
                numbers.append(
                    {"p": float(p), "n": n, "network": network, **score, **lengths}
                    | {"test_words": accuracy.items, "paper": paper.get(network)}
                )
        row: dict[str, Any] = {"p": sixteenths(p), "n": n}
        for column, text in ours.items():
            row |= {column: text} | ({f"{column}, paper": paper[column]} if column in paper else {})
        table.append(row)
    note = "Accuracy on each test word's last bracket, at bptt 16, with its 95% interval."
    return Exhibit(pd.DataFrame(numbers), table=pd.DataFrame(table), note=note)
