"""Settings, runs, experiments, scores, claims, figures, the report and the commands."""
