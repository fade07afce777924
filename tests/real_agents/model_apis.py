"""The wire formats of the three vendors' model APIs."""

import json

from scripted_model import ToolCall


def event_stream(*events):
    """Encodes pairs of a name and its fields, as Anthropic and OpenAI send them."""
    return "text/event-stream", "".join(
        f"event: {name}\ndata: {json.dumps({'type': name, **fields})}\n\n"
        for name, fields in events
    )


class AnthropicMessages:
    def is_turn(self, request):
        return bool(request.body.get("tools"))

    def encode(self, request, reply):
        if isinstance(reply, ToolCall):
            stop_reason = "tool_use"
            start = {
                "type": "tool_use",
                "id": f"toolu_{request.number}",
                "name": reply.name,
                "input": {},
            }
            content = {
                "type": "input_json_delta",
                "partial_json": json.dumps(reply.arguments),
            }
        else:
            stop_reason = "end_turn"
            start = {"type": "text", "text": ""}
            content = {"type": "text_delta", "text": reply.text}
        message = {
            "id": f"msg_{request.number}",
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": [],
            "usage": {"input_tokens": reply.input_tokens, "output_tokens": 0},
        }
        ending = {"delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 10}}
        return event_stream(
            ("message_start", {"message": message}),
            ("content_block_start", {"index": 0, "content_block": start}),
            ("content_block_delta", {"index": 0, "delta": content}),
            ("content_block_stop", {"index": 0}),
            ("message_delta", ending),
            ("message_stop", {}),
        )


class OpenAiResponses:
    def is_turn(self, request):
        return True

    def encode(self, request, reply):
        response = {"id": f"resp_{request.number}"}
        usage = {
            "input_tokens": reply.input_tokens,
            "output_tokens": 10,
            "total_tokens": reply.input_tokens + 10,
        }
        return event_stream(
            ("response.created", {"response": response}),
            ("response.output_item.done", {"item": self.output_item(request, reply)}),
            ("response.completed", {"response": {**response, "usage": usage}}),
        )

    def output_item(self, request, reply):
        if not isinstance(reply, ToolCall):
            return {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": reply.text}],
            }
        call = {"call_id": f"call_{request.number}", "name": reply.name}
        if isinstance(reply.arguments, str):
            return {"type": "custom_tool_call", **call, "input": reply.arguments}
        return {
            "type": "function_call",
            **call,
            "arguments": json.dumps(reply.arguments),
        }


class GeminiGenerateContent:
    def is_turn(self, request):
        return ":streamGenerateContent" in request.path

    def encode(self, request, reply):
        if isinstance(reply, ToolCall):
            part = {"functionCall": {"name": reply.name, "args": reply.arguments}}
        else:
            part = {"text": reply.text}
        response = json.dumps(
            {
                "candidates": [
                    {
                        "content": {"role": "model", "parts": [part]},
                        "finishReason": "STOP",
                    }
                ],
                "usageMetadata": {"promptTokenCount": reply.input_tokens},
            }
        )
        if self.is_turn(request):
            return "text/event-stream", f"data: {response}\n\n"
        return "application/json", response
