"""Stored files: deals, pools and game records, each versioned and written in one step."""

from solitaire_env.formats.files import JsonFormat, decode_text, read_limited
from solitaire_env.formats.followed import PERSON, Correction, FollowedGame, corrected, swapped
from solitaire_env.formats.game_files import GameFile, in_form, read_game_file
from solitaire_env.formats.outputs import (
    Folder,
    Output,
    check_no_overlap,
    check_outputs,
    check_writable,
    draft_for,
    exclusively,
    is_standard_output,
    is_stream,
    path_of,
    real_path,
    replaced_by,
    write_atomically,
)
from solitaire_env.formats.pools import read_pool, write_pool
from solitaire_env.formats.records import record_of, safe_name, save_as_new

__all__ = [
    "PERSON",
    "Correction",
    "Folder",
    "FollowedGame",
    "GameFile",
    "JsonFormat",
    "Output",
    "check_no_overlap",
    "check_outputs",
    "check_writable",
    "corrected",
    "decode_text",
    "draft_for",
    "exclusively",
    "in_form",
    "is_standard_output",
    "is_stream",
    "path_of",
    "read_game_file",
    "read_limited",
    "read_pool",
    "real_path",
    "record_of",
    "replaced_by",
    "safe_name",
    "save_as_new",
    "swapped",
    "write_atomically",
    "write_pool",
]
