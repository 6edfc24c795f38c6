"""Find the game to replay, and write it in the form that the output's name asks for."""

from pathlib import Path

from solitaire_agents import AGENTS, Agent, load
from solitaire_agents.agent import play_and_record
from solitaire_cli.replay.gif import animation
from solitaire_cli.replay.page import page
from solitaire_env import VARIANTS, Game, GameRecord, InputError
from solitaire_env.formats import record_of, write_atomically
from solitaire_env.game import whole_number
from solitaire_training.coach import find_turning_point

_DEFAULT_AGENT = "heuristic"


def write_replay(
    source: str, out: Path, *, agent: str | None, deal: int | None, seed: int, nodes: int, progress: bool = False
) -> str:
    """Replay a record's path, or a variant's deal as an agent plays it. Return a summary of the game."""
    kind = out.suffix.lower()
    if kind not in (".html", ".htm", ".gif"):
        raise InputError(f"Cannot tell what to write to {out}. End its name with .html for a page, or with .gif.")
    whole_number("nodes", nodes, 1)
    record, adviser = _recorded(source, agent, deal, seed) if _is_path(source) else _played(source, agent, deal, seed)
    if kind == ".gif":
        write_atomically(out, animation(record))
        return _outcome(record)
    reviewed = find_turning_point(record, adviser, nodes, progress)
    write_atomically(out, page(record, adviser, reviewed, _outcome(record)))
    return f"{_outcome(record)} {reviewed.conclusion}"


def _is_path(source: str) -> bool:
    """A bare word that names no file is taken for a variant, so that a misspelt one is corrected as such."""
    path = Path(source)
    return source.partition(":")[0].lower() not in VARIANTS and (path.name != source or "." in source or path.exists())


def _recorded(path: str, agent: str | None, deal: int | None, seed: int) -> tuple[GameRecord, Agent]:
    if deal is not None:
        raise InputError(f"{path} is read as a record, which has its own cards. Leave out --deal, or give a variant.")
    record = GameRecord.load(path)
    # A record may come from anyone, so its player is never opened as a path.
    known = record.player if record.player in AGENTS else _DEFAULT_AGENT
    return record, load(agent or known, record.variant, seed)


def _played(variant: str, agent: str | None, deal: int | None, seed: int) -> tuple[GameRecord, Agent]:
    start, player = Game(variant, deal or 0), load(agent or _DEFAULT_AGENT, variant, seed)
    return record_of(start, play_and_record(player, [start])[0].moves, player.label), player


def _outcome(record: GameRecord) -> str:
    end, moves = record.end(), f"{len(record.moves):,} move{'s' * (len(record.moves) != 1)}"
    if end.won:
        return f"Won in {moves}."
    return f"Not won: {end.foundation_cards} of {end.rules.cards} cards home after {moves}."
