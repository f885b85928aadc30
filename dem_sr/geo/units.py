"""Height units. Heights are never converted; the unit labels errors and makes slopes true."""

from rasterio.crs import CRS

from dem_sr.errors import notes

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "ft": 0.3048, "us-ft": 1200 / 3937}
_SPELLINGS = {
    "m": ("metre", "meter", "metres", "meters"),
    "cm": ("centimetre", "centimeter", "centimetres", "centimeters"),
    "mm": ("millimetre", "millimeter", "millimetres", "millimeters"),
    "km": ("kilometre", "kilometer", "kilometres", "kilometers"),
    "ft": ("foot", "feet", "international foot"),
    "us-ft": ("us survey foot", "us survey feet", "ftus", "foot_us"),
}


def height_unit(stated: str | None, crs: CRS | None) -> str | None:
    """The short name of the stated unit, else of the vertical CRS's. Unknown names are kept."""
    if not stated:
        return crs.to_dict().get("vunits") if crs else None
    name = stated.strip().lower()
    return next((short for short, longs in _SPELLINGS.items() if name in (short, *longs)), stated)


def assumed_unit(z_unit: str | None, crs: CRS | None) -> str | None:
    """The unit for slopes and comparisons: the stated one, or else that of a projected CRS.

    It is a guess, so no output is labelled with it.
    """
    if z_unit or not (crs and crs.is_projected):
        return z_unit
    size = crs.units_factor[1]
    return next((name for name, metres in METRES.items() if abs(size / metres - 1) < 1e-7), None)


def note_assumed_unit(subject: str, z_unit: str | None, crs: CRS | None) -> None:
    if not z_unit and (unit := assumed_unit(None, crs)) not in (None, "m"):
        notes.warning(
            "took the heights of %s to be in %s, as its CRS is; --z-unit gives another",
            subject,
            unit,
        )


def metres_per(z_unit: str | None) -> float:
    """An unknown unit counts as metres."""
    return METRES.get(z_unit or "m", 1.0)
