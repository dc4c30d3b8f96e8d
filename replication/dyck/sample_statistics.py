"""A run that only samples words, to check the paper's equations against them."""

from replication.dyck import scores
from replication.dyck.settings import LanguageSettings
from replication.runs import Job, Outcome


def execute(settings: LanguageSettings, job: Job) -> Outcome:
    language = settings.variant
    words = scores.describe_words(
        language, language.sample(settings.train_words, settings.data_seed)
    )
    return Outcome(scores.language_statistics(language, words), words)
