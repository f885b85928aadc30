"""Upscale a real coarse DEM onto a finer one's grid, and compare: real_pair.py COARSE FINE"""

import sys

import numpy as np

import dem_sr
from dem_sr.restore.methods import UPSCALERS

coarse, fine = sys.argv[1], dem_sr.read(sys.argv[2])
for method in UPSCALERS:
    errors = dem_sr.upscale(coarse, like=fine, method=method).heights - fine.heights
    bias, rmse = np.nanmean(errors), np.sqrt(np.nanmean(errors**2))
    print(f"{method:10} bias {bias:.2f}, RMSE {rmse:.2f}, without the bias {np.nanstd(errors):.2f}")
