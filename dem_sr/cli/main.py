"""The `dem-sr` program. It finds the command before importing anything heavy."""

import argparse
import gc
import logging
import signal
import sys
import warnings
from importlib import import_module

from dem_sr import __version__
from dem_sr.cli.options import add_quiet
from dem_sr.errors import DemError, flags_named, notes, reading_flags

COMMANDS = {
    "upscale": "make a finer raster from a coarse one",
    "grid": "make a raster from points or contour lines",
    "fill": "close a raster's voids",
    "sample": "make points or a coarse raster from a DEM",
    "inspect": "say how a file is read, and what is doubtful in it",
    "evaluate": "measure a DEM's accuracy against better data",
    "compare": "rank the methods on a hidden part of your own data",
    "terrain": "slope, hillshade, sinks, drainage, contours, profiles and the terrain class",
    "study": "rerun a paper's experiments, into a report",
    "export": "write a checkpoint's network as .safetensors or .onnx",
}
TRAINING = {
    "fit": "train a network, as in: fit -c gisr.yaml --data.root DEMS",
    "validate": "score a network on the validation tiles",
    "test": "score a network on the test tiles",
    "predict": "restore the test tiles, as GeoTIFFs",
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "dem-sr",
        description="Accurate DEMs from coarse rasters and points.",
        suggest_on_error=True,
    )
    parser.add_argument("--version", action="version", version=f"dem-sr {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in (COMMANDS | TRAINING).items():
        command = commands.add_parser(
            name, help=summary, description=summary, suggest_on_error=True
        )
        if name in COMMANDS:
            import_module(f"dem_sr.cli.{name}").add_arguments(command)
            add_quiet(command)
    return parser


def _dispatch(words: list[str]) -> None:
    if words and words[0] in TRAINING:
        from dem_sr.training.commands import run_and_print

        with reading_flags({}):
            run_and_print(words[0], words[1:])
        return
    options = vars(_parser().parse_args(words))
    if options.pop("quiet"):
        notes.setLevel(logging.ERROR)
    flags = options.pop("flags")
    with flags_named(lambda flag: flag if flag in flags else None):
        import_module(f"dem_sr.cli.{options.pop('command')}").run(**options)


def main(words: list[str]) -> int:
    """Run one command, and return its exit status."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("note: %(message)s"))
    notes.addHandler(handler)
    notes.setLevel(logging.INFO)
    notes.propagate = False
    try:
        _dispatch(words)
    except (DemError, OSError, MemoryError) as error:
        print("error:", *(str(error) or "out of memory").split(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("error: interrupted", file=sys.stderr)
        return 130
    finally:
        notes.removeHandler(handler)
        notes.setLevel(logging.NOTSET)
        notes.propagate = True
    return 0


def run() -> None:
    """The program itself, which may also change what belongs to the whole process."""
    gc.set_threshold(200_000)  # collecting during imports adds a tenth to a small job
    if set(sys.argv[1:2]) & set(TRAINING):  # Lightning has its own handlers and its own output
        sys.exit(main(sys.argv[1:]))
    for name in ("SIGTERM", "SIGHUP"):  # so that drafts are removed; nohup ignores the second
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    if not (sys.flags.dev_mode or sys.warnoptions):
        warnings.simplefilter("ignore")
        logging.lastResort = logging.NullHandler()
    try:
        status = main(sys.argv[1:])
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        cause = " ".join(repr(error).split())
        print(f"error: a fault in dem-sr: {cause}. PYTHONDEVMODE=1 shows where.", file=sys.stderr)
        status = 1
    gc.freeze()  # collecting at exit is as slow; training must, or Triton reports leaks
    sys.exit(status)
