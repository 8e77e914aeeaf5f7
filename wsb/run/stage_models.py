"""The models that a workflow's stages name: where they may be reached, and what the user is told of them."""

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING

from wsb.models.routing import endpoint_of, is_set_up
from wsb.models.watched import WatchedChat
from wsb.protocol.builds import BuilderSpec
from wsb.protocol.errors import InputError
from wsb.run.context import Context
from wsb.util.progress import say_once
from wsb.workflows.ignored import warning_lines

if TYPE_CHECKING:
    from wsb.workflows.workflow import Workflow

MODELER = "modeler"


def warn_of_ignored_keys(workflow: "Workflow") -> None:
    for line in warning_lines(workflow.origin, workflow.ignored):
        say_once(line)


def default_model(workflow: "Workflow") -> str | None:
    """A workflow in which every stage names a model needs no `--model`. The first stands in for it."""
    first, *later = workflow.question_stages
    if not (first.model and all(stage.model for stage in later)):
        return None
    require_endpoint(first.name, first.model, None)
    return first.model


def stage_chats(context: Context, workflow: "Workflow", default: str) -> dict[str, WatchedChat]:
    """Give a client to each stage that names another model than `default`."""
    stages = workflow.question_stages
    for stage in stages:
        if stage.model:
            require_endpoint(stage.name, stage.model, context.model)
    chats = {s.name: context.stage_chat(s.model) for s in stages if s.model and s.model != default}
    if len(chats) == len(stages):
        say_once(f"--model {default} gets no question: the stages of {workflow.name} name other models.")
    _warn_of_misnamed_prices(context, workflow)
    return chats


def _warn_of_misnamed_prices(context: Context, workflow: "Workflow") -> None:
    """Another price would quietly stand in for the one that the user meant, also for `--max-cost`."""
    priced = context.prices.stages.keys()
    unused, unpriced = sorted(priced - workflow.models), sorted(workflow.models - priced)
    if unused and unpriced:
        say_once(
            f"--stage-price names {', '.join(unused)}, which no stage of {workflow.name} does. "
            f"It gives no price for {', '.join(unpriced)}."
        )


def require_endpoint(stage: str, model: str, users_model: str | None) -> None:
    """A file may be a stranger's, so its model must be at an endpoint that the user has chosen."""
    remedy = "To run the stage on the model that you give, take `model` out of the workflow."
    try:
        endpoint = endpoint_of(model)
    except InputError as error:
        raise InputError(f"The stage {stage} names the model {model}. {error} {remedy}") from None
    if not (is_set_up(endpoint) or (users_model and endpoint_of(users_model).address == endpoint.address)):
        raise InputError(
            f"The stage {stage} names the model {model}, at {endpoint.address}, which you have not set up. "
            f"Set {endpoint.base_variable} to that address to let your data go there. {remedy}"
        )
    say_once(f"The stage {stage} runs on {model}, at {endpoint.address}.", logging.INFO)


def warn_if_not_built_with(workflow: "Workflow | None", builders: Iterable[BuilderSpec]) -> None:
    """Say so if the model stage names a model, and a surface that is served does not come from it."""
    stage = workflow and workflow.build_stage
    if not (workflow and stage and stage.model):
        return
    for builder in builders:
        if (builder.kind, builder.name, builder.model) != ("builtin", MODELER, stage.model):
            say_once(
                f"The stage {stage.name} names {stage.model}, which this {builder.name} Builder does not "
                f"call. To run it, give --builder {MODELER} --builder-option workflow={workflow.origin}."
            )
