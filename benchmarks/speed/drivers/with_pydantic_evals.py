"""pydantic-evals' stock LLMJudge over an Agent's answers. The report stays in memory."""

import job
from isolation import require_isolation


def chat_model(name):
    from pydantic_ai.models import concurrency, openai
    from pydantic_ai.providers.openai import OpenAIProvider

    # Otherwise a verdict is asked for as a tool call, which the stand-in does not make.
    as_json_text = {"default_structured_output_mode": "native", "supports_json_schema_output": True}
    unlimited = openai.OpenAIChatModel(name, provider=OpenAIProvider(**job.endpoint()), profile=as_json_text)
    return concurrency.ConcurrencyLimitedModel(unlimited, limiter=job.IN_FLIGHT)


def main():
    import pydantic_ai
    from pydantic_evals import Case, Dataset, evaluators

    agent = pydantic_ai.Agent(chat_model(job.STUDENT))

    async def solve(question):
        result = await agent.run(question)
        return result.output

    cases = [
        Case(inputs=row["question"], expected_output=row["solution"], metadata=row["metadata"])
        for row in job.read_questions()
    ]
    shown = {"include_input": True, "include_expected_output": True}
    judges = [
        evaluators.LLMJudge("It agrees with the solution.", model=chat_model(name), **shown)
        for name in job.JUDGES
    ]
    report = Dataset(name="speed", cases=cases, evaluators=judges).evaluate_sync(
        solve, max_concurrency=job.IN_FLIGHT * (1 + len(judges)), progress=False
    )
    job.report_passes(sum(verdict.value for case in report.cases for verdict in case.assertions.values()))


if __name__ == "__main__":
    require_isolation()
    main()
