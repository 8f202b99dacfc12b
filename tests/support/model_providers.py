"""Scripts for `ModelServer` that refuse what each provider refuses. model_providers.md gives the evidence."""

import json

from tests.support.model_server import Response, completion, error, plain_answer

_STRUCTURE = {
    "type",
    "description",
    "title",
    "enum",
    "anyOf",
    "items",
    "properties",
    "required",
    "additionalProperties",
}
_REFERENCES = {"$ref", "$defs"}
_BOUNDS = {"minimum", "maximum", "minItems", "maxItems"}
_OPENAI_KEYWORDS = _STRUCTURE | _REFERENCES | _BOUNDS | {"const", "format", "pattern", "multipleOf"}
_CLAUDE_KEYWORDS = _STRUCTURE | _REFERENCES | {"const", "default", "format", "pattern", "allOf", "minItems"}
_GEMINI_KEYWORDS = _STRUCTURE | _REFERENCES | _BOUNDS | {"format", "prefixItems", "oneOf"}


def _nodes(node, depth=1):
    yield node, depth
    for child in (*node.get("properties", {}).values(), *node.get("$defs", {}).values()):
        yield from _nodes(child, depth + 1)
    for child in node.get("anyOf", []):
        yield from _nodes(child, depth)
    if "items" in node:
        yield from _nodes(node["items"], depth + 1)


def _unsupported(schema, keywords):
    for node, _ in _nodes(schema):
        if unknown := sorted(node.keys() - keywords):
            yield f"For '{node.get('type')}' type, properties {', '.join(unknown)} are not supported"


def _open_objects(schema):
    for node, _ in _nodes(schema):
        if node.get("type") == "object" and node.get("additionalProperties") is not False:
            yield "additionalProperties must be false"


def _optional(schema):
    return [name for node, _ in _nodes(schema) for name in node.get("properties", ()) if name not in node["required"]]


def openai_objections(schema):
    yield from _unsupported(schema, _OPENAI_KEYWORDS)
    yield from _open_objects(schema)
    yield from (f"{name} must be required" for name in _optional(schema))
    nodes = list(_nodes(schema))
    if schema.get("type") != "object" or "anyOf" in schema:
        yield "the root must be an object"
    if any(not node.keys() & {"type", "anyOf", "$ref"} for node, _ in nodes):
        yield "a schema must have a type"
    if max(depth for _, depth in nodes) > 10 or sum(len(node.get("enum", ())) for node, _ in nodes) > 1_000:
        yield "too deep, or too many enum values"


def claude_objections(schema):
    yield from _unsupported(schema, _CLAUDE_KEYWORDS)
    yield from _open_objects(schema)
    nodes = [node for node, _ in _nodes(schema)]
    if any(node.get("minItems", 0) > 1 for node in nodes):
        yield "minItems may only be 0 or 1"
    if any("anyOf" in node and node.keys() - {"anyOf", "title", "description", "default"} for node in nodes):
        yield "anyOf may only stand beside annotations"
    if sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes) > 16:
        yield "Schemas contains too many parameters with union types"
    if len(_optional(schema)) > 24:
        yield "too many optional parameters"


def gemini_objections(schema):
    yield from _unsupported(schema, _GEMINI_KEYWORDS)
    for node, _ in _nodes(schema):
        if "$ref" in node and not all(key.startswith("$") for key in node):
            yield "$ref must stand alone"
        if any(type(value) not in (str, int, float) for value in node.get("enum", ())):
            yield "an enum holds strings or numbers"
        if sum(each.get("type") != "null" for each in node.get("anyOf", ())) > 1:
            yield "a union of two types has been refused"


def mode_of(request):
    return request.body.get("response_format", {"type": "prompt"})["type"]


def claude(request):
    if "temperature" in request.body:
        return error(400, "`temperature` is deprecated for this model.")
    if mode_of(request) == "json_object":
        return error(400, "response_format.type: Input should be 'json_schema'")
    if mode_of(request) == "json_schema":
        if request.body["response_format"]["json_schema"].get("strict") is not True:
            return error(400, "response_format.json_schema.strict must be true")
        if objection := next(claude_objections(request.schema), None):
            return error(400, f"output_config.format.schema: {objection}")
    return None


def deepseek(request):
    return error(400, "This response_format type is unavailable now") if mode_of(request) == "json_schema" else None


def openai_reasoning(request):
    if "max_tokens" in request.body:
        unsupported = "Unsupported parameter: 'max_tokens' is not supported with this model."
        return error(400, f"{unsupported} Use 'max_completion_tokens' instead.")
    if (temperature := request.body.get("temperature", 1)) != 1:
        return error(400, f"Unsupported value: 'temperature' does not support {temperature} with this model.")
    return None


def openrouter_without_json(request):
    """With `provider.require_parameters`, for a model that no provider serves with a response format."""
    if mode_of(request) != "prompt":
        return error(404, "No endpoints found that can handle the requested parameters.", code=404)
    return None


def gemini_error(message):
    return Response([{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}], 400)


def gemini_quota(quota, delay):
    violations = [{"quotaId": f"GenerateRequestsPer{quota}PerProjectPerModel-FreeTier"}]
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": violations},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    return Response(
        [{"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}}], 429
    )


def ollama(tokens, content=None):
    """Reports `tokens` as read and written."""

    def script(request):
        reply = completion(content or json.dumps(plain_answer(request.schema)), tokens=tokens)
        return Response(reply.body | {"system_fingerprint": "fp_ollama"})

    return script


def ollama_pages(context):
    models = [{"name": "other:8b", "context_length": 131_072}, {"name": "m:latest", "context_length": context}]
    return {"/api/ps": {"models": models}}


def vllm(context, prompt=2_000):
    def script(request):
        limit = request.body.get("max_completion_tokens") or request.body.get("max_tokens", 0)
        if limit > context:
            return error(400, f"max_tokens={limit} cannot be greater than max_model_len=max_total_tokens={context}.")
        if limit + prompt > context:
            requested = f"you requested {limit} output tokens and your prompt contains at least {prompt} input tokens"
            return error(400, f"This model's maximum context length is {context} tokens. However, {requested}.")
        return None

    return script
