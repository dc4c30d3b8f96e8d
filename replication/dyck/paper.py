"""Skachkova et al. (2018), as the report introduces it and sums it up."""

from replication.analysis.paper import Finding, Paper
from replication.analysis.results import Results
from replication.dyck import beyond, claims, experiments, grids, measures
from replication.dyck.grids import BATCHED_ELMAN, ELMAN, HARD
from replication.dyck.scales import PLANS


def _trainer(results: Results) -> str | None:
    networks = ("LSTM", ELMAN, BATCHED_ELMAN)
    lstm, elman, batched = (measures.gap_at_16(results, name, 4, HARD) for name in networks)
    if not (lstm and elman and batched):
        return None
    return (
        f"On deeply nested brackets, an LSTM's predictions are {lstm.value:.1%} short of the best "
        f"possible. The simpler Elman network is {elman.value:.1%} short as the paper trained it, "
        f"and {batched.value:.1%} short when it is trained as the LSTM is."
    )


def _long_pairs(results: Results) -> str | None:
    lstm = grids.run(results.plan, "LSTM")
    near, far = (measures.last_bracket(results, lstm, *span) for span in ((0, 20), (21,)))
    if not (near and far):
        return None
    return (
        f"The LSTM closes the last bracket correctly {near.value:.1%} of the time when the pair "
        f"spans up to 20 brackets, and {far.value:.0%} of the time when it spans more. The paper "
        "found it perfect throughout."
    )


PAPER = Paper(
    name="Brackets",
    authors="Skachkova et al. (2018)",
    title="Closing Brackets with Recurrent Neural Networks",
    url="https://aclanthology.org/W18-5425",
    task="A network reads *( [ ] { }* and must predict what comes next, such as *)* but never *]*.",
    example=(
        "Take *( [ ] { } )*. A string of balanced brackets like this is called a Dyck word. The "
        "network reads it from the left and predicts each next symbol. To get the last one right, "
        "it must remember the first across the four in between.",
        "The words are generated at random by a known rule, so we know exactly how well "
        "any network "
        "could predict them.",
    ),
    terms={
        "n and p": "The number of bracket types, and the chance of opening another bracket. A "
        "higher p gives longer and deeper words.",
        "perplexity": "How many symbols a network is in effect choosing among. Lower is better.",
        "oracle": "The rule that generated the words. No network can expect a lower perplexity.",
        "gap": "How far a network's perplexity is above the oracle's, in percent.",
        "span": "The number of brackets from one partner to the other, both included. The paper "
        "calls that of the last pair the task length.",
        "Elman, GRU, LSTM": "Networks that read symbol by symbol. Elman's is the simplest, and the "
        "other two have gates that protect their memory.",
        "bptt": "How many symbols back an error is traced during training (backpropagation "
        "through time).",
        "Elman, batched": "The Elman network trained as the GRU and LSTM are. The paper trained it "
        "with another program.",
    },
    reads_corpus=False,
    plans=lambda scale, corpus: [PLANS[scale.name]],
    experiments=experiments.EXPERIMENTS,
    beyond=beyond.EXPERIMENTS,
    claims=claims.CLAIMS,
    questions=claims.QUESTIONS,
    findings=(Finding("Q1", _trainer), Finding("D8", _long_pairs)),
)
