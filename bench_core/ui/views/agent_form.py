"""What the Launch form has for agents: the servers behind their tools, and the model that plays their customers."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from bench_core.analysis.wording import counted, listed
from bench_core.config.hosting import is_hosted
from bench_core.config.load import parse_config, validated
from bench_core.config.presets import list_presets
from bench_core.config.servers import McpEnvironment
from bench_core.environments.registry import register_environments
from bench_core.environments.servers import list_server
from bench_core.errors import InputError
from bench_core.runs.plan.connections import namesakes
from bench_core.runs.plan.defaults import Offered, operators_models, resolved
from bench_core.runs.plan.hosted import confine
from bench_core.schema import Task
from bench_core.schema.run_spec import ServerListing
from bench_core.ui.data import store
from bench_core.ui.form_fields import Fields, prefill, widget_key
from bench_core.ui.form_words import in_the_forms_words
from bench_core.ui.kept_drafts import change
from bench_core.ui.text import errors_as_messages, md
from bench_core.ui.views.model_form import describe_model

_LISTING_KEPT_S = 300


def load_environments(fields: Fields) -> dict[str, ServerListing]:
    """Make the form's environments known, so that tasks which name them can be read. Return what its servers offer."""
    if not fields.get("environments"):
        return {}
    entries = confine(store(), validated({"environments": fields.get("environments")})).environments
    listings = {entry.name: _listing(entry) for entry in entries if isinstance(entry, McpEnvironment)}
    register_environments(entries, listings)
    return listings


def _listing(entry: McpEnvironment) -> ServerListing:
    found = _listing_or_problem(entry.model_dump_json())
    if isinstance(found, str):
        raise InputError(found)
    return found


@st.cache_resource(ttl=_LISTING_KEPT_S, max_entries=16, show_spinner="Asking the MCP server for its tools…")
def _listing_or_problem(entry: str) -> ServerListing | str:
    """A problem is kept too, or a server that hangs would hold up every change to the form."""
    try:
        return list_server(McpEnvironment.model_validate_json(entry))
    except InputError as error:
        return str(error)


def edit_servers(fields: Fields, listings: dict[str, ServerListing]) -> None:
    """Offer to add a server. Those that are added stand with the form's other settings, to be edited or removed."""
    for name, listing in listings.items():
        tools = [tool.name for tool in listing.tools]
        st.caption(md(f"The MCP server '{name}' has {counted(len(tools), 'tool')}: {listed(tools)}."))
    if is_hosted():
        return
    with st.expander("Advanced: give an agent the tools of an MCP server"), st.form("server", border=False):
        with st.grid(2, min_column_width=280):
            name = st.text_input("Name of the server", help="A task uses the server by giving this as its environment.")
            address = st.text_input("Command or URL", placeholder="python server.py, or http://127.0.0.1:8765/mcp")
            state = st.text_input(
                "Resource with its state", placeholder="None", help="Tasks with an expected state need it."
            )
            reset = st.text_input("Tool that resets it", placeholder="None", help="It is called before each attempt.")
        st.caption("The tools really run, so point them at test data.")
        if st.form_submit_button("Connect", icon=":material/cable:"):
            with errors_as_messages(), in_the_forms_words():
                _add_server(fields, name.strip(), address.strip(), {"state": state.strip(), "reset": reset.strip()})
                st.rerun()


def _add_server(fields: Fields, name: str, address: str, options: dict[str, str]) -> None:
    if not (name and address):
        raise InputError("Give the server a name, and its command or URL.")
    server = {"url" if address.startswith(("http://", "https://")) else "command": address}
    written = {"name": name, "mcp": server | {key: value for key, value in options.items() if value}}
    [entry] = parse_config({"environments": [written]}, source="The form").environments
    assert isinstance(entry, McpEnvironment)
    _listing_or_problem.clear()
    _listing(entry)
    before = validated({"environments": fields.get("environments")}).model_dump(exclude_defaults=True)
    others = [each for each in before.get("environments", []) if not isinstance(each, dict) or each["name"] != name]
    change(fields.draft, fields.put, "environments", [*others, entry.model_dump(exclude_defaults=True)])
    fields.draft.refill()


def _label_of(model: dict[str, Any], offered: Offered) -> str:
    """Return the name under which the form offers this very model, or one that sets it apart from those."""
    settings = validated({"models": [model]}).models[0].model_dump(mode="json")
    same = (label for label, other in namesakes(offered, model["name"], "models") if other == settings)
    return next(same, f"{model['name']} (as it was chosen)")


def choose_customer(fields: Fields, tasks: Sequence[Task]) -> None:
    """Ask who plays the customers, if any task has one or a model is chosen already."""
    chosen, customers = fields.get("customer_model"), sum(task.customer is not None for task in tasks)
    if chosen and not (isinstance(chosen, dict) and "name" in chosen):  # It is being typed among the other settings.
        return
    if not (chosen or customers):
        return
    offered = operators_models(store(), list_presets()[0])
    shown = _label_of(chosen, offered) if chosen else None

    def settings_of(name: str | None) -> dict[str, Any] | None:
        return None if name is None else resolved(*offered[name], "models")

    names = list(dict.fromkeys([*filter(None, [shown]), *offered]))
    prefill(widget_key(fields.draft, "run.customer_model"), shown)
    fields.bind(
        "customer_model",
        st.selectbox,
        shown,
        settings_of,
        options=names,
        index=None,
        placeholder=f"Choose the model that plays the customer in {counted(customers, 'task')}",
        help="Its cost counts towards the cap. A conversation that it spoils gets no score.",
    )
    if chosen:
        describe_model(chosen)
