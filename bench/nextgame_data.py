"""The next-game protocols: which rows of a log are learned from, which are asked about, and how lists are scored.

Both bench/nextgame.py and the SASRec peer, which has a Python of its own, import this.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

TOP = 10


@dataclass(frozen=True)
class Protocol:
    """How one data set is used."""

    title: str
    replay: bool  # ask about the last tenth of the log, and not about each player's last row
    returns: bool = False  # played games may be listed, and a return to one is asked about too


PROTOCOLS = {
    "beauty": Protocol("Beauty, last row", replay=False),
    "toys": Protocol("Toys, last row", replay=False),
    "tweets": Protocol("Tweets, replay", replay=True),
    "checkins": Protocol("Check-ins, replay with returns", replay=True, returns=True),
}


@dataclass(frozen=True)
class Question:
    """A row whose game is to be predicted."""

    row: int
    answer: str
    earlier: list[int]  # the player's rows before it, oldest first


class Log:
    """A data set under its protocol. Rows are known by their place in the file."""

    def __init__(self, folder: Path) -> None:
        """Read the folder's log.csv.gz, in which each player's rows are in order of time."""
        self.folder, self.protocol = folder, PROTOCOLS[folder.name]
        self.rows = pd.read_csv(folder / "log.csv.gz", dtype={"player_id": str, "game_id": str}, keep_default_na=False)
        self.players: list[str] = self.rows["player_id"].tolist()
        self.games: list[str] = self.rows["game_id"].tolist()
        self.times: list[int] = self.rows["timestamp"].tolist()
        if self.protocol.replay:
            hidden = self.rows.index >= len(self.rows) * 9 // 10
        else:
            hidden = ~self.rows.duplicated("player_id", keep="last").to_numpy()
        self.known = self.rows[~hidden]
        self.questions: list[Question] = []
        earlier: dict[str, list[int]] = defaultdict(list)
        for row, player in enumerate(self.players):
            if hidden[row] and self._is_asked(row, earlier[player]):
                self.questions.append(Question(row, self.games[row], earlier[player].copy()))
            earlier[player].append(row)

    def _is_asked(self, row: int, earlier: list[int]) -> bool:
        if not earlier or self.times[earlier[0]] >= self.times[row]:
            return False
        return not self.protocol.replay or self.games[row] not in self.left_out(earlier)

    def left_out(self, earlier: list[int]) -> set[str]:
        """Return the games that cannot be the answer after these rows, and that a peer's list therefore leaves out."""
        return {self.games[row] for row in (earlier[-1:] if self.protocol.returns else earlier)}


def ndcg(questions: Sequence[Question], lists: Iterable[Sequence[str]]) -> float:
    """Return the mean NDCG@10 of one list for each question."""
    gains = (
        1 / math.log2(games.index(question.answer) + 2)
        for question, games in zip(questions, lists, strict=True)
        if question.answer in games[:TOP]
    )
    return sum(gains) / len(questions)
