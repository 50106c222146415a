"""Inspect AI's stock solver and model grader, with its log on and its display off."""

import job
from isolation import require_isolation


def main():
    import inspect_ai
    from inspect_ai import dataset, model, scorer, solver

    limit = model.GenerateConfig(max_connections=job.IN_FLIGHT)
    student, *judges = (
        model.get_model(f"openai-api/local/{name}", config=limit, **job.endpoint())
        for name in (job.STUDENT, *job.JUDGES)
    )
    samples = [
        dataset.Sample(row["question"], target=row["solution"], metadata=row["metadata"])
        for row in job.read_questions()
    ]
    graders = [scorer.model_graded_qa(model=judge) for judge in judges]
    (log,) = inspect_ai.eval(
        inspect_ai.Task(samples, solver=solver.generate(), scorer=graders),
        model=student,
        # Enough open samples to keep all three models busy.
        max_samples=job.IN_FLIGHT * (1 + len(judges)),
        log_dir="logs",
        display="none",
        score_display=False,
        ctl_server=False,
    )
    job.report_passes(sum(round(s.metrics["accuracy"].value * s.scored_samples) for s in log.results.scores))


if __name__ == "__main__":
    require_isolation()
    main()
