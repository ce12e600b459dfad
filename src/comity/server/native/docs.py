"""Swagger UI from files on this server, with no inline script for the security policy to block."""

from typing import Any

from fastapi import APIRouter, FastAPI
from fastapi.responses import HTMLResponse

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Comity API</title>
<link rel="icon" href="static/icon.svg">
<link rel="stylesheet" href="static/swagger/swagger-ui.css">
<main id="docs"></main>
<script src="static/swagger/swagger-ui-bundle.js"></script>
<script src="static/docs.js"></script>
</html>
"""

router = APIRouter()


class Documented(FastAPI):
    def openapi(self) -> dict[str, Any]:
        schema = super().openapi()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path, operations in schema["paths"].items():
            for operation in operations.values():
                operation["security"] = [{"key": []}] if path.startswith("/v1/") else []
        return schema


@router.get("/docs")
async def docs() -> HTMLResponse:
    return HTMLResponse(_PAGE)
