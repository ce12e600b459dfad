"""The discovery document, from which Google's client libraries build their methods."""

from typing import Any

_METHODS = {"analyze": "AnalyzeComment", "suggestscore": "SuggestCommentScore"}


def document(root_url: str) -> dict[str, Any]:
    """`root_url` is this server as the client sees it: every later call goes there."""
    schemas = [f"{stem}{part}" for stem in _METHODS.values() for part in ("Request", "Response")]
    methods = {
        name: {
            "id": f"commentanalyzer.comments.{name}",
            "path": f"v1alpha1/comments:{name}",
            "httpMethod": "POST",
            "parameters": {},
            "parameterOrder": [],
            "request": {"$ref": f"{stem}Request"},
            "response": {"$ref": f"{stem}Response"},
        }
        for name, stem in _METHODS.items()
    }
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "id": "commentanalyzer:v1alpha1",
        "name": "commentanalyzer",
        "version": "v1alpha1",
        "protocol": "rest",
        "rootUrl": root_url,
        "baseUrl": root_url,
        "servicePath": "",
        "batchPath": "batch",
        "parameters": {"key": {"type": "string", "location": "query"}},
        "schemas": {name: {"id": name, "type": "object", "properties": {}} for name in schemas},
        "resources": {"comments": {"methods": methods}},
    }
