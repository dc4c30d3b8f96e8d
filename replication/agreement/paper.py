"""Bernardy & Lappin (2017), as the report introduces it and sums it up."""

from replication.agreement import beyond, claims, experiments, scales
from replication.agreement.measures import accuracy
from replication.analysis.estimates import Estimate, difference
from replication.analysis.paper import Finding, Paper
from replication.analysis.results import Results


def _attractors(results: Results) -> str | None:
    counts = ((0, 0), (1, 1), (3, 99))
    none, one, many = (accuracy(results, results.plan.classifier(), *span) for span in counts)
    if not (none and one and many):
        return None
    size = results[results.plan.classifier()][0].metrics["training_examples"]
    return (
        f"After training on {size:,} verbs, an LSTM gets the number of {none.value:.0%} of new "
        f"ones right when no misleading noun comes between subject and verb. It gets "
        f"{one.value:.0%} past one such noun, and {many.value:.0%} past three or more."
    )


def _comparison(lead: Estimate) -> str:
    low, high = lead.interval
    size = f"{abs(100 * lead.value):.1f} points"
    return (
        f"{size} better"
        if low > 0
        else f"{size} worse"
        if high < 0
        else "neither clearly better nor worse"
    )


def _vocabulary(results: Results) -> str | None:
    leads = {}
    for one in (results, *(other for other in results.other_corpora if other.gives_verdicts)):
        runs = [one.plan.classifier(vocab=size) for size in (10_000, 100)]
        if lead := difference(*(accuracy(one, run) for run in runs)):
            leads[one[runs[0]][0].metrics["training_examples"]] = lead
    if not leads:
        return None
    parts = [
        f"{_comparison(lead)} after training on {size:,} verbs{' (one seed)' * lead.items_only}"
        for size, lead in sorted(leads.items())
    ]
    return (
        "The paper found that an LSTM which knows 10,000 words beats one which knows 100 and sees "
        f"only the others' parts of speech. Past misleading nouns, ours is {', and '.join(parts)}."
    )


def _language_model(results: Results) -> str | None:
    plan = results.plan
    model = accuracy(results, plan.language_model(), column="verb_targeted")
    if not (model and (taught := accuracy(results, plan.language_model_rival()))):
        return None
    alike = accuracy(results, plan.language_model_rival(vocab=100))
    return (
        f"A {plan.language_model().describe()} knows 100 words and only learns to predict the next "
        f"one. It gets {model.value:.0%} of verbs right past misleading nouns. An LSTM that is "
        f"taught number directly from the same text gets {taught.value:.0%} with 10,000 words"
        + (f", and {alike.value:.0%} with 100." if alike else ".")
    )


PAPER = Paper(
    name="Agreement",
    authors="Bernardy & Lappin (2017)",
    title="Using Deep Neural Networks to Learn Syntactic Agreement",
    url="https://aclanthology.org/2017.lilt-15.3",
    task="A network reads *the keys to the cabinet* and must say if the verb is *is* or *are*.",
    example=(
        "Take *the keys to the cabinet are here*. The network reads the five words before the verb "
        "and should answer “plural”. The nearest noun, *cabinet*, is singular, so a network that "
        "ignores structure gets it wrong.",
        "Unless a claim says otherwise, we compare networks on the verbs with at least one such "
        "misleading noun.",
    ),
    terms={
        "case": "One present-tense verb with its subject.",
        "attractor": "A noun between subject and verb that has the other number, like *cabinet*.",
        "LSTM, GRU, CNN": "Kinds of network. The first two read word by word and keep a memory. "
        "The CNN looks at windows of words.",
        "benchmark": "The paper's starting point: an LSTM with one layer of 150 units, 10,000 "
        "words, embeddings of 50 and no dropout. Most figures change one of those.",
        "vocabulary": "The words that a network knows. It reads any other word as its part of "
        "speech, so a rare plural noun becomes NNS.",
        "embedding": "The list of numbers that a network learns for each word.",
        "dropout": "The share of a network's units that are silenced at random during training.",
        "language model": "A network that learns only to predict the next word.",
        "verb-targeted": "Scoring a language model by whether *are* is likelier than *is*.",
        "summing": "Scoring it by whether all plural verbs together outweigh all singular ones.",
    },
    reads_corpus=True,
    plans=scales.plans,
    experiments=experiments.EXPERIMENTS,
    beyond=beyond.EXPERIMENTS,
    claims=claims.CLAIMS,
    questions=claims.QUESTIONS,
    findings=(
        Finding("A1", _attractors),
        Finding("A2", _vocabulary),
        Finding("A12", _language_model),
    ),
)
