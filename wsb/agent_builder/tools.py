"""The agent's tools: the Worker's own, a shell, and those that try and change the draft."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError, validate_call

from wsb.agent_builder import prompts
from wsb.agent_builder.allowance import Allowance
from wsb.agent_builder.arguments import as_declared
from wsb.agent_builder.cards import Card, read_cards, write_cards
from wsb.agent_builder.draft import Draft
from wsb.agent_builder.index import demote, index_cards
from wsb.agent_builder.rivals import rivals_among
from wsb.agent_builder.shell import run_command
from wsb.agent_builder.tables import TableEdit, card_starts
from wsb.agent_builder.trials import Trials, first_looks
from wsb.agents.loop import NO_SUCH_TOOL
from wsb.protocol.record import first_problem
from wsb.protocol.tools import ToolResult, ToolSpec
from wsb.protocol.usage import estimate_tokens
from wsb.surface.errors import CallError
from wsb.surface.formatting import counted
from wsb.surface.manifest import Artifact, RawPaths
from wsb.surface.provenance import FileIndex, is_in_folder
from wsb.surface.surface import Surface
from wsb.surface.tool_specs import LEAN_READ, LEAN_SEARCH, LEAN_SQL, with_raw_argument

MAP_NAME = "map.md"

Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[RawPaths, Field(min_length=1)]
TableName = Annotated[str, Field(pattern=r"^[^\W\d]\w{0,199}$")]


class AgentTools:
    """The tools for one source workspace."""

    # The same on every turn, whatever has been built, so that a provider's cache holds.
    tools: Sequence[ToolSpec] = (
        *(with_raw_argument(LEAN_SEARCH), with_raw_argument(LEAN_READ), LEAN_SQL),
        *(prompts.SHELL, prompts.TRY, prompts.LOOK),
        *(prompts.TABLE, prompts.CARDS, prompts.DEMOTE, prompts.MAP),
    )

    def __init__(self, draft: Draft, folder: str, allowance: Allowance, trials: Trials) -> None:
        self._draft, self._folder, self._allowance, self._trials = draft, folder, allowance, trials
        self.notes = self.surface.notes
        self._new_cards: list[Card] = []  # of the call that is running
        self._own: dict[str, Callable[..., ToolResult]] = {
            "shell": self._shell,
            "try": self._try,
            "look": self._look,
            "table": self._table,
            "cards": self._cards,
            "demote": self._demote,
            "map": self._map,
        }

    @property
    def surface(self) -> Surface:
        return self._draft.surface.within(self._folder).lean()

    def call(self, tool: str, /, **args: Any) -> ToolResult:
        self._allowance.seconds_left()
        specs = {spec.name: spec for spec in (*self.tools, prompts.FINISH.tool)}
        if tool not in self._own:
            result = self.surface.call(tool, **args)  # it takes more tools than it offers
            is_unknown = result.error and tool not in specs
            return replace(result, text=NO_SUCH_TOOL.format(tools=", ".join(specs))) if is_unknown else result
        parameters = specs[tool].parameters
        try:
            self._new_cards = []
            return self._with_rivals(validate_call(self._own[tool])(**as_declared(args, parameters)))
        except ValidationError as error:
            usage = f"{tool}({', '.join(parameters['properties'])})"
            return ToolResult(f"Wrong arguments. {first_problem(error)[:200]}. Use {usage}.", error=True)
        except CallError as error:
            return ToolResult(str(error), error=True)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._draft.changing():
            before = read_cards(self._draft.out)
            yield
            if (cards := read_cards(self._draft.out)) != before:
                index_cards(self._draft, cards)
                known = set(before)
                self._new_cards = [card for card in cards if card not in known]

    def _with_rivals(self, result: ToolResult) -> ToolResult:
        rivals = rivals_among(self._new_cards, self.surface) if self._new_cards else []
        return replace(result, text="\n".join([result.text, *rivals, prompts.RIVALS])) if rivals else result

    def _shell(self, command: Text) -> ToolResult:
        result, seconds = ToolResult(""), self._allowance.seconds_left()
        try:
            with self._changing():
                result = run_command(self._draft, command, seconds)
        except CallError as error:
            raise CallError(f"{result.text}\n{error}".strip()) from None
        return result if result.text else ToolResult("Done.")

    def _try(self, questions: Texts) -> ToolResult:
        return self._trials.run(self._draft.surface.within(self._folder), questions)

    def _look(self, questions: Texts) -> ToolResult:
        return first_looks(self.surface, questions)

    def _table(self, name: TableName, query: str = "", about: str = "", files: RawPaths = ()) -> ToolResult:
        if (about or files) and not query.strip():
            raise CallError("Give a query too. To drop a table, give only its name.")
        edit, paths = TableEdit(self._draft, name, self._allowance.seconds_left()), self._paths(files)
        others = edit.earlier.files if edit.earlier and self._folder else []
        if not all(is_in_folder(file, self._folder) for file in others):
            raise CallError(f"{name} is a table of another workspace. Choose another name.")
        card = None
        with self._changing():
            if query.strip():
                card = edit.store(query.strip().rstrip(";"), about, paths)
            else:
                edit.drop()
            self._put([card] if card else [], lambda old: old.title.startswith(card_starts(edit.name)))
        return ToolResult(f"Done. Its card:\n{card.text}" if card else "Done.")

    def _cards(self, cards: Sequence[Card] = (), remove: RawPaths = ()) -> ToolResult:
        if not (cards or remove):
            raise CallError("Give cards to add, or titles to remove.")
        titles = {card.title for card in read_cards(self._draft.out)}
        if unknown := [title for title in remove if title not in titles]:
            raise CallError(f"No card has the title {unknown[0][:200]!r}.")
        new = {card.title: card.but(files=self._paths(card.files)) for card in cards}
        with self._changing():
            self._put([*new.values()], lambda old: old.title in (*new, *remove))
        return ToolResult("Done.")

    def _put(self, cards: Sequence[Card], is_replaced: Callable[[Card], bool]) -> None:
        kept = [
            card
            for card in read_cards(self._draft.out)
            if not is_replaced(card) or (self._folder and not is_in_folder(card.files[0], self._folder))
        ]
        write_cards(self._draft.out, [*kept, *cards])

    def _demote(self, files: Texts) -> ToolResult:
        paths = self._paths(files)
        with self._changing():
            demote(self._draft, paths)
        return ToolResult(f"Done, for {counted(len(paths), 'file')}.")

    def _map(self, text: Annotated[str, Field(max_length=prompts.MAX_MAP_CHARACTERS)]) -> ToolResult:
        path = Path(self._folder, MAP_NAME)
        # The count tells the first look that this is a map, so that it adds no listing of its own.
        held = FileIndex(self.surface.held_files).nearby(self._folder)
        raw = FileIndex(file.path for file in self._draft.unit.files).nearby(self._folder)
        with self._changing():
            (self._draft.out / path).parent.mkdir(parents=True, exist_ok=True)
            (self._draft.out / path).write_text(f"{counted(len(held), 'file')}. {text}\n", encoding="utf-8")
            notes = Artifact(kind="notes", path=path.as_posix(), sources=tuple(raw))
            self._draft.declare(notes.path, notes)
        return ToolResult(f"Done. It costs {estimate_tokens(self.surface.notes)} tokens a turn.")

    def _paths(self, names: Sequence[str]) -> tuple[str, ...]:
        """Give the raw files that names, folders or patterns stand for."""
        found = {name: self.surface.files_named(name) for name in names}
        if unknown := [name for name, files in found.items() if not files]:
            raise CallError(f"No raw file is named {unknown[0][:200]!r}.")
        return tuple(dict.fromkeys(file for files in found.values() for file in files))
