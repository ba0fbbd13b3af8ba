"""One decision's routes: a call, a label and an override."""

import asyncio
import inspect
import math
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, TypeAdapter, ValidationError
from starlette.requests import ClientDisconnect

from eitherway._base import settings
from eitherway._base.jsonable import encode, snapshot
from eitherway._base.notices import report_error
from eitherway._core import runtime
from eitherway._core.decision import BaseDecision, arguments_of, definition_of, with_rule_on
from eitherway._core.outcome import OUTCOME_ID, Outcome
from eitherway._core.planner import may_quote
from eitherway._core.runtime import metrics
from eitherway._service.bodies import bodies_of
from eitherway._store import feedback
from eitherway._store.db.connection import read_store
from eitherway._store.record import time_of

Handler = Callable[[Request], Awaitable[Response]]

_MAX_ERRORS = 20
_IN_FLIGHT_SECONDS = 60  # For this long, a call's record may still be in another worker's queue.


class Refusal(BaseModel):
    detail: str


_REFUSALS: dict[int | str, dict[str, Any]] = {
    401: {"model": Refusal, "description": "The token is missing or wrong"},
    413: {"model": Refusal, "description": "The body is too large"},
}


class Routes:
    def __init__(
        self, decision: BaseDecision[..., Any], threads: Executor, sink: metrics.Sink
    ) -> None:
        """Raises `Problem` if the decision cannot be served."""
        self._definition, self._arguments = definition_of(decision), arguments_of(decision)
        self._decision, self._sink = with_rule_on(threads, decision), sink
        self._bodies = bodies_of(decision)
        self._call, self._answer = TypeAdapter(self._bodies.call), TypeAdapter(self._bodies.answer)

    def add_to(self, router: APIRouter) -> None:
        name, bodies = self._definition.name, self._bodies
        call_id = Annotated[
            str, Path(pattern=f"^{OUTCOME_ID.pattern}$", description="The outcome's")
        ]
        router.add_api_route(
            f"/decisions/{name}",
            _signature(body=bodies.call),
            methods=["POST"],
            operation_id=name,
            summary=name,
            description=self._definition.rule.__doc__ or "",
            response_model=bodies.outcome,
            responses=_REFUSALS | {500: {"model": Refusal, "description": "The rule raised"}},
            route_class_override=_handled_by(self._decide),
        )
        for kind, about in (("label", "the right answer"), ("override", "a person's choice")):
            router.add_api_route(
                f"/decisions/{name}/calls/{{id}}/{kind}",
                _signature(id=call_id, body=bodies.answer),
                methods=["PUT"],
                operation_id=f"{name}_{kind}",
                summary=f"Store {about} for a call",
                status_code=204,
                responses=_REFUSALS
                | {404: {"model": Refusal, "description": "There is no such call"}}
                | {503: {"model": Refusal, "description": "It could not be stored"}},
                route_class_override=_handled_by(partial(self._correct, kind)),
            )

    async def _decide(self, request: Request) -> Response:
        body, decision = await _read(request, self._call), self._decision
        if len(body) > 1 or "args" not in body:
            deadline = min(body.get("deadline", math.inf), self._definition.options.deadline)
            decision = decision.using(tags=body.get("tags"), deadline=deadline)
        args, kwargs = self._arguments.bind(body.get("args", {}), lambda _, value: value)
        try:
            outcome = await decision.acall(*args, **kwargs)
        except Exception as error:  # Its message may quote what the caller must not see.
            what = f"The rule of {self._definition.name!r}"
            report_error(what, error, quote=may_quote(self._definition))
            raise HTTPException(500, f"{what} raised {type(error).__name__}.") from None
        for reading in metrics.of_outcome(self._definition.name, outcome):
            self._sink(reading)
        return Response(encode(self._as_json(outcome)), media_type="application/json")

    def _as_json(self, outcome: Outcome[Any]) -> dict[str, Any]:
        dump, score = self._dump, outcome.score
        return {
            "id": outcome.id,
            "value": dump(outcome.value),
            "source": outcome.source,
            "reason": outcome.reason,
            "detail": outcome.detail if may_quote(self._definition) else None,
            "fell_back": outcome.fell_back,
            "rule": str(outcome.rule),
            "score": float(score) if score is not None and math.isfinite(score) else None,
            "rule_value": dump(outcome.rule_value),
            "llm_value": dump(outcome.llm_value),
            "agrees": outcome.divergence and outcome.divergence.agrees,
            "model": outcome.model,
            "confidence": outcome.confidence,
            "usage": outcome.usage,
            "elapsed": outcome.elapsed,
            "cost": outcome.cost,
        }

    def _dump(self, value: Any) -> Any:
        if value is None or type(value) is str:
            return value
        return self._definition.value.adapter.dump_python(
            value, mode="json", by_alias=True, warnings=False, fallback=snapshot
        )

    async def _correct(self, kind: str, request: Request) -> Response:
        if not OUTCOME_ID.fullmatch(call_id := request.path_params["id"]):
            problem = {"type": "value_error", "loc": ["path", "id"], "msg": "Not an outcome's id"}
            raise HTTPException(422, [problem])
        value = (await _read(request, self._answer))["value"]
        await asyncio.to_thread(self._store, kind, call_id, value)
        return Response(status_code=204)

    def _store(self, kind: str, call_id: str, value: Any) -> None:
        if not (store := settings.current().store):
            raise HTTPException(503, "Nothing can be stored, since EITHERWAY_STORE is off.")
        name = self._definition.name
        try:
            if abs(time.time() - time_of(call_id)) > _IN_FLIGHT_SECONDS:
                runtime.active.write_log(time.monotonic() + 1)
                if not read_store(store, lambda sql: feedback.logged_ids(sql, name, [call_id])):
                    raise HTTPException(404, f"The log has no call of {name} with that id.")
            getattr(self._decision, kind)(call_id, value)
        except ValueError as error:
            problem = {"type": "value_error", "loc": ["body", "value"], "msg": str(error)}
            raise HTTPException(422, [problem]) from None
        except OSError as error:
            report_error(f"Storing a {kind}", error)
            raise HTTPException(503, "The store cannot be written. Try again.") from None


async def _read(request: Request, adapter: TypeAdapter[Any]) -> Any:
    """Straight from JSON, whatever the content type, so that strict types take dates as strings."""
    try:
        return adapter.validate_json(await request.body())
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut off.") from None
    except ValidationError as error:
        found = error.errors(include_url=False, include_context=False, include_input=False)
        problems = [{**one, "loc": ["body", *one["loc"]]} for one in found[:_MAX_ERRORS]]
        raise HTTPException(422, problems) from None


def _signature(**parameters: Any) -> Callable[..., None]:
    """Make the function from which FastAPI writes a route's schema. It is never called."""

    def endpoint() -> None: ...

    kind = inspect.Parameter.KEYWORD_ONLY
    listed = [inspect.Parameter(name, kind, annotation=one) for name, one in parameters.items()]
    endpoint.__signature__ = inspect.Signature(listed)  # type: ignore[attr-defined]
    return endpoint


def _handled_by(handler: Handler) -> type[APIRoute]:
    class Route(APIRoute):
        def get_route_handler(self) -> Any:
            return handler

    return Route
