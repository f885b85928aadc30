"""Finding the step that heights were rounded to."""

import numpy as np

_FEWEST_GAPS = 8  # fewer could be multiples of one step by chance


def rounding_step(heights: np.ndarray) -> float:
    """The step, in any unit and from any datum, or 0 if the heights are not rounded."""
    levels = np.unique(heights[np.isfinite(heights)]).astype(float)
    gaps = np.diff(levels)
    if len(gaps) == 0:
        return 0.0
    smallest = np.quantile(gaps, 0.1, method="lower")
    step = float(gaps[np.abs(gaps / smallest - 1) < 0.4].mean())
    multiples = gaps / step
    is_regular = np.mean(np.abs(multiples - np.maximum(multiples.round(), 1)) < 0.2) > 0.9
    # A few levels are rounding only if the ground passes through them: not a sea and a plateau.
    is_telling = len(gaps) >= _FEWEST_GAPS or (len(gaps) > 1 and multiples.max() < 1.2)
    is_float_grain = step < 1.5 * np.spacing(np.float32(np.abs(levels).max()))
    return step if is_regular and is_telling and not is_float_grain else 0.0
