"""Batches of tiles as tensors. Batch number n is the same in every run, worker and process."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import batched
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch.utils.data import Dataset, DistributedSampler

from dem_sr.errors import DemError
from dem_sr.geo.window import Window
from dem_sr.sampling.regions import Region

type Batch = dict[str, Any]
"""Images are (n, 1, rows, cols). Every batch has `truth`, which is NaN where it is unknown, and
`cell`, each tile's cell width and height in the unit of the heights."""

type Stack = Callable[[Sequence[Any], int, bool], Batch]
"""Makes a batch of tiles at one level. The flag asks for the baselines that scoring needs."""

_MOST_TRIES, _ECHO_GAP = 2000, 64
_SHRUNK_SHARE, _ROUNDED_WEIGHT = 0.5, 0.35


class Cutter(Protocol):
    """Makes tiles of ground. A level is a scale factor, or a number of points."""

    @property
    def side(self) -> int: ...

    def span(self, level: int, /) -> int: ...

    def fine_side(self, level: int, /) -> int: ...

    def windows(self, region: Region, level: int, /) -> Iterator[Window]: ...

    def draw(self, region: Region, level: int, rng: np.random.Generator, shrink: int, /) -> Any: ...

    def cut(
        self, region: Region, window: Window, level: int, rng: np.random.Generator, /
    ) -> Any: ...


def tensors(images: Mapping[str, ArrayLike], facts: Mapping[str, ArrayLike]) -> Batch:
    arrays = {name: np.asarray(image)[:, None] for name, image in images.items()} | dict(facts)
    return {name: torch.from_numpy(np.array(a, np.float32)) for name, a in arrays.items()}


class RandomBatches(Dataset[Batch]):
    """Endless training batches, each at one of `levels`."""

    def __init__(
        self,
        regions: list[Region],
        recipe: Cutter,
        stack: Stack,
        levels: list[int],
        size: int,
        shrink: bool,
        seed: int,
    ) -> None:
        self.regions, self.recipe, self.stack, self.levels = regions, recipe, stack, levels
        self.size, self.seed = size, seed
        # The root of the area, so that one large raster does not crowd out the other places.
        shares = np.sqrt([region.window.cells for region in regions])
        whole, halved = shares, 0 * shares
        if shrink:  # rounding is noise in the truth, and halving a raster averages most of it away
            is_rounded = np.array([region.surface.step >= 0.5 for region in regions])
            whole = shares * (1 - _SHRUNK_SHARE) * np.where(is_rounded, _ROUNDED_WEIGHT, 1)
            halved = shares * _SHRUNK_SHARE * [region.coarse is None for region in regions]
        self.odds = np.cumsum([whole, halved]) / np.sum([whole, halved])

    def __getitem__(self, number: int) -> Batch:
        rng = np.random.default_rng([self.seed, number])
        level = self.levels[rng.integers(len(self.levels))]
        return self.stack([self.tile(level, rng) for _ in range(self.size)], level, False)

    def tile(self, level: int, rng: np.random.Generator) -> Any:
        for _ in range(_MOST_TRIES):
            halve, index = divmod(int(self.odds[:-1].searchsorted(rng.random())), len(self.regions))
            if tile := self.recipe.draw(self.regions[index], level, rng, 1 + halve):
                return tile
        raise _no_tiles("training", self.recipe)


class EchoedBatches(Dataset[Batch]):
    """Uses each costly batch several times, a few steps apart, mirrored and cropped differently."""

    def __init__(self, batches: RandomBatches, echoes: int, side: int) -> None:
        self.batches, self.echoes, self.side = batches, echoes, side
        self.recent: dict[int, tuple[int, Batch]] = {}

    def __getitem__(self, number: int) -> Batch:
        lap, slot = divmod(number, _ECHO_GAP)
        fresh = lap // self.echoes * _ECHO_GAP + slot
        if slot not in self.recent or self.recent[slot][0] != fresh:
            self.recent[slot] = fresh, self.batches[fresh]
        slack, side = self.batches.recipe.side - self.side, self.side
        beyond = slack // 6  # so that a fair share of the crops show a survey's edge
        corner = np.random.default_rng(number).integers(-beyond, slack + beyond + 1, size=2)
        top, left = corner.clip(0, slack).tolist()

        def varied(images: torch.Tensor) -> torch.Tensor:
            return images[..., top : top + side, left : left + side].flip([-1] * (lap % 2))

        return {name: varied(a) if a.ndim == 4 else a for name, a in self.recent[slot][1].items()}


class FixedBatches(Dataset[Batch]):
    """Disjoint tiles that cover the regions, or `most` of them spread evenly, at each level."""

    def __init__(
        self,
        name: str,
        regions: list[Region],
        recipe: Cutter,
        stack: Stack,
        levels: list[int],
        size: int,
        most: int | None = None,
    ) -> None:
        self.regions, self.recipe, self.stack = regions, recipe, stack
        self.batches: list[tuple[int, Sequence[tuple[int, Window]]]] = []
        for level in levels:
            places = [
                (index, window)
                for index, region in enumerate(regions)
                for window in recipe.windows(region, level)
            ]
            usable = []
            for pick in np.random.default_rng(0).permutation(len(places)):
                if self._cut(places[pick], level):
                    usable.append(places[pick])
                if most and len(usable) >= most / len(levels):
                    break
            usable.sort()
            self.batches += [(level, part) for part in batched(usable, size, strict=False)]
        if not self.batches:
            raise _no_tiles(name, recipe)

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, number: int) -> Batch:
        """Past the end comes a spare batch, which keeps a process in step and is not scored."""
        level, places = self.batches[min(number, len(self) - 1)]
        tiles = [tile for place in places if (tile := self._cut(place, level))]
        return self.stack(tiles, level, True) | {"number": number, "is_spare": number >= len(self)}

    def _cut(self, place: tuple[int, Window], level: int) -> Any:
        index, window = place
        rng = np.random.default_rng([index, window.top, window.left, level])
        return self.recipe.cut(self.regions[index], window, level, rng)


class KeptBatches(Dataset[Batch]):
    """Makes each batch once, as its baselines can cost more than running the network on it."""

    def __init__(self, batches: FixedBatches) -> None:
        self.batches, self.kept = batches, dict[int, Batch]()

    def __getitem__(self, number: int) -> Batch:
        if number not in self.kept:
            self.kept[number] = self.batches[number]
        return self.kept[number]


def _no_tiles(name: str, recipe: Cutter) -> DemError:
    return DemError(
        f"the {name} rasters hold no usable tile of {recipe.side} x {recipe.side} cells: "
        "they are too small, flat or void"
    )


class BatchNumbers(DistributedSampler):
    """This process's share of `count` batches. With `fresh`, each epoch has new numbers.

    Being a DistributedSampler, it is left alone by Lightning, whose own would repeat batches to
    even out the shares and so change the test figures. This one counts on past the end instead.
    """

    def __init__(self, count: int, rank: int, world: int, fresh: bool) -> None:
        self.count = count + -count % world
        self.rank, self.world, self.fresh, self.epoch = rank, world, fresh, 0
        self.shuffle, self.done_by_epoch = False, dict[int, int]()

    def resume(self, epoch: int, done: int) -> None:
        """Start in `epoch`, after the batches of it that this process has already had."""
        self.epoch, self.done_by_epoch = epoch, {epoch: done}

    def __iter__(self) -> Iterator[int]:
        first = self.epoch * self.count if self.fresh else 0
        numbers = range(first + self.rank, first + self.count, self.world)
        return iter(numbers[self.done_by_epoch.get(self.epoch, 0) :])

    def __len__(self) -> int:
        return len(range(self.rank, self.count, self.world))
