"""Three ways to have a model make a chain of tool calls. No tool is ever run: results come from a script.

A question's `inputs` hold `system`, `tools` as a request has them, the chain's `length`, and `results`:
for each tool, what its first, second and later calls return. The last of those is repeated.
"""

import json
from collections import Counter
from collections.abc import Sequence

from markscheme.core.protocols import Task
from markscheme.core.records import Json, Message, Question, Request, Turn
from markscheme.features.chains.tool_calls import Call, native_call, written
from markscheme.tasks.prompt import opening

_SPARE_CALLS = 2
"""A loop may go this far past its chain, so that a stray call does not also cost it the last ones."""
_BYTES_AROUND_A_RESULT = 200
_UNSEEN = "You will not see the tools' results, so leave out any argument that could only come from one."
_NATIVE = f"Make every tool call that the request needs in this one reply, in order. {_UNSEEN}"
_LISTED = f"""\
Reply with nothing but a JSON list of every tool call that the request needs, in order, in this form:

[{{"tool": "NAME", "arguments": {{"NAME": "VALUE"}}}}]

{_UNSEEN} These are the tools, each with a JSON Schema for its arguments:
"""
_LOOP = (
    "Carry out the request with the tools, in order. Make one call at a time, and read its result before "
    "making the next. When all of it is done, say so and call no tool."
)


class NativeCalls(Task):
    """All the calls in one reply. Tool use is not forced, since reasoning models refuse that."""

    observes = True  # So that the reply is stored whole, with whatever it said beside its calls.

    def next_step(self, question: Question, turns: Sequence[Turn]) -> Request | str:
        if turns:
            return written(_calls(turns))
        return Request(messages=_opening(question, _NATIVE), tools=question.inputs["tools"])


class ListedCalls(Task):
    """All the calls as a JSON list in the reply's text, for models without tools."""

    def next_step(self, question: Question, turns: Sequence[Turn]) -> Request | str:
        if turns:
            return turns[0].reply.text
        tools = [json.dumps(tool["function"], ensure_ascii=False) for tool in question.inputs["tools"]]
        return Request(messages=_opening(question, "\n".join([_LISTED, *tools])))


class CallLoop(Task):
    """Turn by turn, with each call's scripted result sent back."""

    observes = True

    def __init__(self, max_turns: int | None = None) -> None:
        self._max_turns = max_turns

    def turns_for(self, question: Question) -> int:
        return self._max_turns or int(question.inputs["length"]) + _SPARE_CALLS + 1

    def observed_bytes(self, question: Question) -> int:
        results = (result for script in question.inputs["results"].values() for result in script)
        longest = max(len(result.encode()) for result in results)
        return self.turns_for(question) * (longest + _BYTES_AROUND_A_RESULT)

    def next_step(self, question: Question, turns: Sequence[Turn]) -> Request | str:
        if turns and not (turns[-1].observation or {}).get("results"):
            return written(_calls(turns))
        messages = _opening(question, _LOOP)
        for turn in turns:
            messages.append(_sent_back(turn))
            for call, result in zip(turn.reply.tool_calls, (turn.observation or {})["results"], strict=True):
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        return Request(messages=messages, tools=question.inputs["tools"])

    def observe(self, question: Question, turns: Sequence[Turn]) -> Json:
        """The last reply's `results`, or why the loop `ended`."""
        scripts, latest, earlier = question.inputs["results"], _calls(turns[-1:]), _calls(turns[:-1])
        if turns[-1].reply.cut_off:
            return {"ended": "the reply hit its token limit"}
        if not latest:
            return {"ended": "no more calls"}
        # Sent back, such a call makes some providers refuse the request, which would hide the model's error.
        if any(call.tool not in scripts or isinstance(call.arguments, str) for call in latest):
            return {"ended": "a call that no tool could take"}
        if len(earlier) + len(latest) >= self.turns_for(question):
            return {"ended": "the turn limit"}
        made, results = Counter(call.tool for call in earlier), []
        for call in latest:
            script = scripts[call.tool]
            results.append(script[min(made[call.tool], len(script) - 1)])
            made[call.tool] += 1
        return {"results": results}


def _opening(question: Question, instruction: str) -> list[Message]:
    return opening("\n\n".join(filter(None, (question.inputs["system"], instruction))), question)


def _calls(turns: Sequence[Turn]) -> list[Call]:
    return [native_call(call) for turn in turns for call in turn.reply.tool_calls]


def _sent_back(turn: Turn) -> Message:
    """Empty arguments become `{}`, since a provider that sends them may still refuse them."""
    calls = [
        {**call, "function": {**call["function"], "arguments": call["function"]["arguments"].strip() or "{}"}}
        for call in turn.reply.tool_calls
    ]
    return {**turn.reply.as_message(), "tool_calls": calls}
