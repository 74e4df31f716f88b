"""Finished pieces on disk, so that a stopped run can go on. See docs/formats.md."""

import json
import pickle
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rangerlab import checks
from rangerlab.experiments.fingerprint import fingerprint, package_digest
from rangerlab.experiments.pieces import Job, Piece
from rangerlab.files import PathLike, as_path, replacing

FORMAT = 1


class Checkpoint:
    """One job's subfolder of a checkpoint folder. Its name is a digest of the job and the code."""

    def __init__(self, folder: PathLike, job: Job, games: int) -> None:
        self.job, self.games, root = job, games, as_path("checkpoint", folder)
        try:
            self.key = fingerprint((FORMAT, package_digest(), job))[:24]
        except (pickle.PicklingError, TypeError, ValueError, RecursionError) as error:
            raise ValueError(
                f"cannot checkpoint {job.strategies}: it uses an object whose value cannot be "
                f"recorded, so a change to it would go unnoticed ({error})"
            ) from error
        self.folder = root / self.key
        try:
            root.mkdir(parents=True, exist_ok=True)
            self._check_room(root)
            self._introduce()
        except OSError as error:
            raise ValueError(f"cannot keep a checkpoint in {folder}: {error.strerror}") from error

    def _check_room(self, root: Path) -> None:
        stored = sum(path.stat().st_size for path in self.folder.glob("*.npz"))
        size, free = self.games * self.job.bytes_a_game - stored, shutil.disk_usage(root).free
        if size > free:
            raise ValueError(
                f"the checkpoint would need {size / 1e9:,.1f} GB, and {root} has "
                f"{free / 1e9:,.1f} GB free; pass keep_games=False"
            )

    def _introduce(self) -> None:
        """Write run.json, and say so if a run that looks the same cannot be resumed."""
        job = self.job
        about = {"format": FORMAT, "rules": job.rules.to_dict(), "seed": job.seed}
        about |= {"strategies": list(map(repr, job.strategies)), "keep_games": job.keep_games}
        text = json.dumps(about | {"version": job.version}, indent=2).encode()
        others = self.folder.parent.glob("*/run.json")
        if not (self.folder.exists() or checks.quiet()) and text in map(Path.read_bytes, others):
            print(
                f"rangerlab: starting afresh, as the code of {job.strategies} or a value that it "
                "reads has changed since the checkpoint.",
                file=sys.stderr,
            )
        self.folder.mkdir(exist_ok=True)
        with replacing(self.folder / "run.json") as file:
            file.write(text)

    def save(self, piece: Piece) -> None:
        """Store a finished piece. The zip's checksums will expose one that was cut short."""
        write = np.savez if len(piece.winners) else np.savez_compressed  # counts are mostly zero
        write(self._path(piece), format=FORMAT, key=self.key, **piece._asdict())

    def pieces(self) -> Iterator[Piece]:
        """The intact pieces within the run's games, in order and never overlapping."""
        reached = 0
        for path in sorted(self.folder.glob("*-*.npz")):
            piece = self._load(path)
            if piece and reached <= piece.start and piece.stop <= self.games:
                reached = piece.stop
                yield piece

    def _path(self, piece: Piece) -> Path:
        return self.folder / f"{piece.start:014d}-{piece.stop:014d}.npz"

    def _load(self, path: Path) -> Piece | None:
        try:
            with path.open("rb") as file, np.load(file) as stored:
                start, stop, seconds, *arrays = (stored[name] for name in Piece._fields)
                piece = Piece(int(start), int(stop), float(seconds), *arrays)
                ours = str(stored["key"]) == self.key and path == self._path(piece)
                intact = stored.zip is not None and stored.zip.testzip() is None
        except Exception:  # a damaged zip fails in many ways, and any of them means: play it again
            return None
        return piece if ours and intact else None
