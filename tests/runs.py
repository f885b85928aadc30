"""Settings for tiny training runs, and readers of what they record."""

import csv
import struct

import wandb
from wandb.proto.wandb_internal_pb2 import Record

TINY = ["--data.tile=32", "--data.batch_size=2", "--data.epoch_tiles=4", "--data.val_tiles=5"]
TINY += ["--trainer.log_every_n_steps=1", "--trainer.accelerator=cpu"]
NARROW = ['--model.network_args={"width": 8, "blocks": 1}', "--model.discriminator_width=8"]
SMALL = {
    "gisr": {"width": 8, "blocks": 1},
    "gisr-fast": {"width": 8, "depth": 4},
    "gisr-points": {"width": 8, "depth": 2},
    "srcnn": {"width": 8},
    "srresnet": {"width": 8, "blocks": 1},
    "tfasr": {"width": 8, "blocks": 1},
    "cedgan": {"width": 8, "scaling": "tile", "mask": True},
}

_BLOCK, _HEADER, _WHOLE, _LAST = 32768, 7, 1, 4


def logged(folder, name):
    tables = sorted(folder.glob("csv/*/metrics.csv"))
    rows = (row for table in tables for row in csv.DictReader(table.read_text().splitlines()))
    return [float(row[name]) for row in rows if row.get(name)]


def wandb_records(folder):
    """An offline run is a LevelDB log of protocol buffers."""
    wandb.teardown()  # the log is not whole until the service has stopped
    (path,) = folder.glob("wandb/offline-run-*/*.wandb")
    data, at, piece = path.read_bytes(), _HEADER, b""
    while at + _HEADER <= len(data):
        if -at % _BLOCK < _HEADER:
            at += -at % _BLOCK
        _, length, kind = struct.unpack_from("<IHB", data, at)
        piece, at = piece + data[at + _HEADER : at + _HEADER + length], at + _HEADER + length
        if kind in (_WHOLE, _LAST):
            yield Record.FromString(piece)
            piece = b""


def wandb_history(folder):
    """Each logged name, with its values as JSON."""
    history = {}
    for record in wandb_records(folder):
        for item in record.history.item:
            history.setdefault(item.key or item.nested_key[0], []).append(item.value_json)
    return history
