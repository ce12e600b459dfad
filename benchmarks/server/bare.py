"""An empty route on bare FastAPI, to compare with."""

from fastapi import FastAPI

app = FastAPI()


@app.post("/v1alpha1/comments:analyze")
async def empty() -> dict[str, str]:
    return {}
