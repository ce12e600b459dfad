"""Routes for whoever runs the server. They need no key, and say nothing of any community."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from comity.server import metrics

router = APIRouter(tags=["Operations"])


@router.head("/health", include_in_schema=False)
@router.get("/health")
async def health() -> dict[str, str]:
    """Answers once the model is loaded, and for as long as comments can be scored."""
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse, name="metrics")
async def prometheus_metrics() -> Response:
    """Prometheus metrics, summed over all workers."""
    return Response(metrics.render(), media_type="text/plain; version=0.0.4")
