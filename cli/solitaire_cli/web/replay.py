"""Find the game to replay, and write it in the form that the output's name asks for."""

from pathlib import Path

from solitaire_agents import AGENTS, Agent, load
from solitaire_agents.agent import play_and_record
from solitaire_agents.loading import takes_budget
from solitaire_cli.table.opening import GameToReview, record_to_review
from solitaire_cli.web.replay_gif import animation
from solitaire_cli.web.replay_page import page
from solitaire_env import VARIANTS, Game, GameRecord, InputError
from solitaire_env.engine import MAX_IDLE_REDEALS
from solitaire_env.formats import record_of, write_atomically
from solitaire_env.game import whole_number
from solitaire_training.coach import choices, counted, find_turning_point, review

_DEFAULT_PLAYER = "heuristic"
_DEFAULT_ADVISER = "planner"


def write_replay(
    source: str, out: Path, *, agent: str | None, deal: int | None, seed: int, nodes: int, progress: bool = False
) -> str:
    """Replay a record's path, or a variant's deal as an agent plays it. Return a summary of the game."""
    kind = out.suffix.lower()
    if kind not in (".html", ".htm", ".gif"):
        raise InputError(f"Cannot tell what to write to {out}. End its name with .html for a page, or with .gif.")
    whole_number("nodes", nodes, 1)
    find_game = _recorded if _is_path(source) else _played
    game, adviser = find_game(source, agent, deal, seed)
    record, is_known, forgotten = game
    outcome = _outcome(record)
    if kind == ".gif":
        write_atomically(out, animation(record))
        return outcome
    # An agent with chances of its own is also the judge, so that the page's figures come from one analysis.
    is_judge = takes_budget(adviser)
    reviewed = review(record, adviser if is_judge else "planner", seed=seed, progress=progress, forgotten=forgotten)
    hindsight = find_turning_point(record, reviewed if is_judge else adviser, nodes if is_known else None, progress)
    write_atomically(out, page(game, None if is_judge else adviser, reviewed, hindsight, outcome))
    return f"{outcome}\nReview: {reviewed.summary}\nIn hindsight: {hindsight.conclusion}"


def _is_path(source: str) -> bool:
    """A bare word that names no file is taken for a variant, so that a misspelt one is corrected as such."""
    if source.partition(":")[0].lower() in VARIANTS:
        return False
    path = Path(source)
    return path.name != source or "." in source or path.exists()


def _recorded(path: str, agent: str | None, deal: int | None, seed: int) -> tuple[GameToReview, Agent]:
    if deal is not None:
        raise InputError(f"{path} is read as a record, which has its own cards. Leave out --deal, or give a variant.")
    game = record_to_review(Path(path))
    record = game.record
    # A record may come from anyone, so its player is never opened as a path.
    known = record.player if record.player in AGENTS else _DEFAULT_ADVISER
    return game, load(agent or known, record.variant, seed)


def _played(variant: str, agent: str | None, deal: int | None, seed: int) -> tuple[GameToReview, Agent]:
    start = Game(variant, deal or 0)
    player = load(agent or _DEFAULT_PLAYER, variant, seed)
    record = record_of(start, play_and_record(player, [start])[0].moves, player.label)
    return GameToReview(record, is_fully_known=True), player


def _outcome(record: GameRecord) -> str:
    end = record.end()
    moves = counted(len(record.moves), "move")
    if end.won:
        return f"Won in {moves}."
    is_agent = record.player.partition("@")[0] in AGENTS
    if not choices(end, "all"):
        why = "No card could move"
    elif end.idle_redeals >= MAX_IDLE_REDEALS:
        why = "Play stalled"
    else:
        why = "The agent gave up" if is_agent else "Play stopped"
    return f"Not won. {why}, with {end.foundation_cards} of {end.rules.cards} cards home after {moves}."
