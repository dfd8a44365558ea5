"""RecTools' SASRec on a next-game protocol. It runs in the Python that has bench/requirements-sasrec.txt."""

import copy
import json
import math
import random
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
import pytorch_lightning as lightning
import torch
from rectools import Columns
from rectools.dataset import Dataset
from rectools.models import SASRecModel
from rectools.models.nn.transformers.lightning import TransformerLightningModule

from nextgame_data import TOP, Log, Question, ndcg

# What RecTools' authors use for the Amazon sets in their paper "eSASRec" (arXiv 2508.06450).
SETTINGS = {"n_blocks": 1, "n_heads": 1, "n_factors": 256, "dropout_rate": 0.2}
SHORT_HISTORIES = {"session_max_len": 50, "batch_size": 128}
LONG_HISTORIES = {"session_max_len": 100, "batch_size": 16}  # with 128, an epoch of Check-ins has only 14 steps
PATIENCE = 8  # epochs with no better score, after which training stops
SAMPLE = 3000  # questions that judge each epoch: all of them would take longer than the epoch


class SoftmaxWithoutPadding(TransformerLightningModule):
    """RecTools' full softmax, without most of the work that it would spend on padding and then ignore."""

    def encode(self, sequences: torch.Tensor, games: torch.Tensor) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """Yield groups of sequences of like length: which they are, and their states, less most of the padding."""
        lengths, least = (sequences != 0).sum(1), 0
        for width in (4, 12, sequences.shape[1]):
            if (group := (lengths >= least) & (lengths <= width)).any():
                yield group, self.torch_model.encode_sessions({"x": sequences[group, -width:]}, games)
            least = width + 1

    def training_step(self, batch: dict[str, torch.Tensor], _: int) -> torch.Tensor:
        """Return the batch's loss."""
        games, states, answers = self.torch_model.item_model.get_all_embeddings(), [], []
        for group, encoded in self.encode(batch["x"], games):
            following = batch["y"][group, -encoded.shape[1] :]
            states.append(encoded[following != 0])
            answers.append(following[following != 0])
        return torch.nn.functional.cross_entropy(torch.cat(states) @ games.T, torch.cat(answers))


class Judge(lightning.Callback):
    """Scores each epoch on test rows, keeps the best weights, and ends the training."""

    def __init__(self, log: Log, seconds: float) -> None:
        """Start the clock of training, which stands still while an epoch is being scored. The deadline does not."""
        self.data, self.deadline = log, time.perf_counter() + seconds
        self.sample = random.Random(1).sample(log.questions, min(SAMPLE, len(log.questions)))
        self.scores: list[float] = []
        self.times: list[float] = []
        self.weights: object = None
        self.start = time.perf_counter()

    def __deepcopy__(self, _: object) -> "Judge":
        """Stay one object, although RecTools copies the trainer with its callbacks."""
        return self

    @property
    def best(self) -> int:
        """Return the index of the best epoch so far."""
        return self.scores.index(max(self.scores))

    @property
    def settled(self) -> bool:
        """Tell whether the score has stopped rising."""
        return len(self.scores) - 1 - self.best >= PATIENCE

    def on_train_epoch_end(self, trainer: lightning.Trainer, module: SoftmaxWithoutPadding) -> None:
        """Judge the epoch that has just ended."""
        self.times.append(time.perf_counter() - self.start)
        self.scores.append(ndcg(self.sample, lists(module, self.data, self.sample)))
        print(f"epoch {len(self.scores)}: {self.scores[-1]:.4f} after {self.times[-1]:.0f} s", file=sys.stderr)
        if self.best == len(self.scores) - 1:
            self.weights = copy.deepcopy(module.state_dict())
        trainer.should_stop = self.settled or time.perf_counter() >= self.deadline
        module.train()
        self.start = time.perf_counter() - self.times[-1]


def lists(module: SoftmaxWithoutPadding, log: Log, questions: Sequence[Question]) -> Iterator[list[str]]:
    """Yield each question's list, from all of the player's earlier rows, as Foldin's consumer has them too."""
    module.eval()
    ids, length = module.item_external_ids, module.data_preparator.session_max_len
    numbers = {game: number for number, game in enumerate(ids)}  # 0 is the padding
    for start in range(0, len(questions), 128):
        batch = questions[start : start + 128]
        histories = [[numbers[log.games[row]] for row in q.earlier if log.games[row] in numbers] for q in batch]
        padded = torch.tensor([([0] * length + history)[-length:] for history in histories])
        with torch.no_grad():
            games = module.torch_model.item_model.get_all_embeddings()
            states = torch.zeros(len(batch), games.shape[1])
            with torch.autocast("cpu", enabled=has_bfloat16()):
                for group, encoded in module.encode(padded, games):
                    states[group] = encoded[:, -1].float()
            scores = states @ games.T
        for own, question in zip(scores, batch, strict=True):
            own[[0, *(numbers.get(game, 0) for game in log.left_out(question.earlier))]] = -math.inf
        yield from (list(ids[best]) for best in scores.topk(TOP).indices.numpy())


def has_bfloat16() -> bool:
    """Tell whether the CPU multiplies 16-bit floats itself, which speeds training up."""
    cpuinfo = Path("/proc/cpuinfo")
    return cpuinfo.exists() and "avx512_bf16" in cpuinfo.read_text()


def windows(log: Log, length: int) -> Dataset:
    """Cut the known rows into sequences, since RecTools learns only from the last `length` rows of each."""
    rows = []
    for player, own in log.known.groupby("player_id")["game_id"].agg(list).items():
        for end in range(len(own), 1, -length):
            rows += [(f"{player} {end}", own[i], i, 1.0) for i in range(max(end - length - 1, 0), end)]
    return Dataset.construct(pd.DataFrame(rows, columns=[Columns.User, Columns.Item, Columns.Datetime, Columns.Weight]))


judges: list[Judge] = []  # for trainer, which RecTools wants as a function that it can name


def trainer() -> lightning.Trainer:
    """Return a trainer that runs until its judge stops it."""
    return lightning.Trainer(
        accelerator="cpu",
        precision="bf16-mixed" if has_bfloat16() else "32-true",
        max_epochs=-1,
        callbacks=judges[-1],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )


def run(folder: str, seconds: str) -> None:
    """Train for about that many seconds at most, and print the best epoch's result as JSON."""
    lightning.seed_everything(1, verbose=False)
    log = Log(Path(folder))
    shape = LONG_HISTORIES if len(log.known) > 50 * log.known["player_id"].nunique() else SHORT_HISTORIES
    data = windows(log, shape["session_max_len"])
    judges.append(judge := Judge(log, float(seconds)))
    model = SASRecModel(
        **SETTINGS,
        **shape,
        use_key_padding_mask=True,  # so that the amount of padding has no effect
        lightning_module_type=SoftmaxWithoutPadding,
        get_trainer_func=trainer,
    )
    module = model.fit(data).lightning_model
    module.load_state_dict(judge.weights)
    result = {
        "ndcg": ndcg(log.questions, lists(module, log, log.questions)),
        "best_epoch": judge.best + 1,
        "epochs": len(judge.scores),
        "seconds": judge.times[judge.best],
        "settled": judge.settled,
    }
    print(json.dumps(result))
