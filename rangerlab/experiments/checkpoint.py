"""Finished pieces on disk, so that a stopped run can go on. See docs/formats.md."""

import json
import pickle
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rangerlab.experiments.fingerprint import fingerprint, package_digest
from rangerlab.experiments.pieces import Job, Piece
from rangerlab.files import PathLike, replacing

FORMAT = 1


class Checkpoint:
    """One job's subfolder of a checkpoint folder. Its name is a digest of the job and the code."""

    def __init__(self, folder: PathLike, job: Job) -> None:
        try:
            self.key = fingerprint((FORMAT, package_digest(), job))[:24]
        except (pickle.PicklingError, TypeError, RecursionError) as error:
            raise ValueError(
                f"cannot checkpoint {job.strategies}: it uses an object whose value cannot be "
                f"recorded, so a change to it would go unnoticed ({error})"
            ) from error
        self.folder = Path(folder).expanduser() / self.key
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ValueError(f"cannot keep a checkpoint in {folder}: {error.strerror}") from error
        about = {"format": FORMAT, "rules": job.rules.to_dict(), "seed": job.seed}
        about |= {"strategies": list(map(repr, job.strategies)), "keep_games": job.keep_games}
        with replacing(self.folder / "run.json") as file:
            file.write(json.dumps(about, indent=2).encode())

    def save(self, piece: Piece) -> None:
        """Store a finished piece."""
        write = np.savez if len(piece.winners) else np.savez_compressed  # counts are mostly zero
        with replacing(self.folder / f"{piece.start:019d}-{piece.stop:019d}.npz") as file:
            write(file, format=FORMAT, key=self.key, **piece._asdict())

    def pieces(self, games: int) -> Iterator[Piece]:
        """The intact pieces within the first `games` games, in order and never overlapping."""
        reached = 0
        for path in sorted(self.folder.glob("*-*.npz")):
            piece = self._load(path)
            if piece and reached <= piece.start and piece.stop <= games:
                reached = piece.stop
                yield piece

    def _load(self, path: Path) -> Piece | None:
        try:
            with path.open("rb") as file, np.load(file) as stored:
                if str(stored["key"]) != self.key:
                    return None
                start, stop, seconds, *arrays = (stored[name] for name in Piece._fields)
        except Exception:  # a damaged zip fails in many ways, and any of them means: play it again
            return None
        return Piece(int(start), int(stop), float(seconds), *arrays)
