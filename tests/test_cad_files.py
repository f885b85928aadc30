"""Drawings, surfaces and tracks: DXF, LandXML, TINs, PLY and GPX."""

import struct
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import shapely
from ground import write_layer
from scipy.spatial import Delaunay

from dem_sr import DemError, read_points

TABLE = (np.random.default_rng(0).uniform(0, 90, (60, 3)) + np.array([512e3, 54e5, 800])).round(2)
FACES = Delaunay(TABLE[:, :2] - TABLE[0, :2]).simplices


def assert_holds(points, table=TABLE):
    got = np.column_stack([points.x, points.y, points.z])
    np.testing.assert_allclose(got[np.lexsort(got.T)], table[np.lexsort(table.T)], rtol=1e-12)


def item(kind, layer, place, *codes):
    return [0, kind, 8, layer, 10, place[0], 20, place[1], 30, place[2], *codes]


def polyline(layer, corners, z):
    codes = [code for x, y in corners for code in (10, x, 20, y)]
    return [0, "LWPOLYLINE", 8, layer, 90, len(corners), 70, 0, 38, z, *codes]


def drawing(entities, blocks=()):
    codes = []
    for name, items in ("HEADER", []), ("BLOCKS", blocks), ("ENTITIES", entities):
        codes += [0, "SECTION", 2, name, *(code for each in items for code in each), 0, "ENDSEC"]
    Path("site.dxf").write_text("".join(f"{code}\n" for code in [*codes, 0, "EOF"]))
    return "site.dxf"


@pytest.mark.parametrize("layer", ["NOTES", "SPOTS"])
def test_labels_and_flat_items_are_not_ground(layer):
    items = [item("POINT", "SPOTS", place) for place in TABLE]
    items += [item("TEXT", layer, place + 1, 40, 1, 1, "812.5") for place in TABLE[:9]]
    items += [item("MTEXT", layer, place * [1, 1, 0], 40, 1, 1, "shed") for place in TABLE[:9]]
    items += [polyline(layer, TABLE[:4, :2], 0), item("CIRCLE", layer, TABLE[0] * [1, 1, 0], 40, 5)]
    assert_holds(read_points(drawing(items)))


def test_a_contour_of_zero_is_ground():
    items = [polyline("CONTOUR", [(0, 9 * z), (50, 9 * z)], z) for z in (0, 2, 4, 6)]
    points = read_points(drawing([*items, polyline("ROAD", [(0, 30), (50, 40)], 0)]))
    assert set(points.y[points.z == 0]) == {0}


def test_a_symbol_marks_one_point():
    cross = [
        0,
        "BLOCK",
        2,
        "X",
        10,
        0,
        20,
        0,
        30,
        0,
        *polyline("0", [(-1, -1), (1, 1)], 0),
        0,
        "ENDBLK",
    ]
    assert_holds(read_points(drawing([item("INSERT", "SPOTS", p, 2, "X") for p in TABLE], [cross])))


def test_ground_inside_a_block():
    spots = [code for place in TABLE for code in item("POINT", "0", place)]
    block = [0, "BLOCK", 2, "TOPO", 10, 0, 20, 0, 30, 0, *spots, 0, "ENDBLK"]
    assert_holds(read_points(drawing([item("INSERT", "0", (0, 0, 0), 2, "TOPO")], [block])))


def test_cad_layers_are_picked_by_name():
    path = drawing([item("POINT", ["Existing", "Design"][i % 2], p) for i, p in enumerate(TABLE)])
    assert_holds(read_points(path, layer="EXISTING"), TABLE[::2])
    assert_holds(read_points(path, layer="existing,design"))
    with pytest.raises(DemError, match="Design, Existing"):
        read_points(path, layer="trees")
    with pytest.raises(DemError, match="drawn flat"):
        read_points(drawing([item("POINT", "7", place * [1, 1, 0]) for place in TABLE]))


def test_a_drawing_cut_short_is_refused():
    path = Path(drawing([item("POINT", "0", place) for place in TABLE]))
    path.write_text("\n".join(path.read_text().splitlines()[:412]) + "\n")
    with pytest.raises(DemError, match="cut short"):
        read_points(path)


@pytest.mark.filterwarnings("ignore:Registering non-standard")
@pytest.mark.parametrize("form", ["3DFACE", "TIN", "polygons"])
def test_a_mesh_gives_each_corner_once(form):
    rings = TABLE[FACES[:, [0, 1, 2, 0]]]
    if form == "3DFACE":
        corners = [
            [
                v
                for i, p in enumerate(r[[1, 2, 2]], 1)
                for a in range(3)
                for v in (10 * a + 10 + i, p[a])
            ]
            for r in rings
        ]
        path = drawing(
            [item("3DFACE", "TIN", r[0], *c) for r, c in zip(rings, corners, strict=True)]
        )
    elif form == "TIN":
        faces = b"".join(struct.pack("<BIII", 1, 1017, 1, 4) + ring.tobytes() for ring in rings)
        tin = np.array([struct.pack("<BII", 1, 1016, len(rings)) + faces], object)
        pyogrio.raw.write(
            path := "tin.gpkg", tin, [], [], geometry_type="Unknown", crs="EPSG:32633"
        )
    else:
        write_layer(path := "tin.shp", shapely.polygons(rings), "Polygon Z")
    assert_holds(read_points(path))


def test_landxml_is_north_first_and_asks_between_a_ground_and_a_design():
    def surface(name, table):
        nodes = "".join(f'<P id="{i}">{y} {x} {z}</P>' for i, (x, y, z) in enumerate(table))
        return f'<Surface name="{name}"><Definition><Pnts>{nodes}</Pnts></Definition></Surface>'

    def saved(*surfaces):
        Path("site.xml").write_text(
            '<LandXML xmlns="http://www.landxml.org/schema/LandXML-1.2"><Units>'
            '<Imperial linearUnit="USSurveyFoot"/></Units><CoordinateSystem epsgCode="32633"/>'
            f"<Surfaces>{''.join(surfaces)}</Surfaces></LandXML>"
        )
        return "site.xml"

    assert_holds(points := read_points(saved(surface("EG", TABLE))))
    assert (points.crs, points.z_unit) == ("EPSG:32633", "us-ft")
    both = saved(surface("EG", TABLE), surface("FG", TABLE + 1))
    with pytest.raises(DemError, match="EG, FG"):
        read_points(both)
    assert_holds(read_points(both, layer="FG"), TABLE + 1)


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian"])
def test_ply(form):
    header = f"ply\nformat {form} 1.0\nelement vertex 60\n"
    header += "".join(f"property double {axis}\n" for axis in "xyz") + "end_header\n"
    text = "".join(f"{x} {y} {z}\n" for x, y, z in TABLE)
    data = header.encode() + (text.encode() if form == "ascii" else TABLE.tobytes())
    Path("p.ply").write_bytes(data), Path("cut.ply").write_bytes(data[:-200])
    assert_holds(read_points("p.ply"))
    with pytest.raises(DemError, match="cut short"):
        read_points("cut.ply")


def test_gpx_gives_its_tracks_and_waypoints():
    table = TABLE / [5e4, 1e5, 1]
    marks = [f'lat="{y}" lon="{x}"><ele>{z}</ele>' for x, y, z in table]
    track = "".join(f"<trkpt {mark}</trkpt>" for mark in marks[1:])
    Path("walk.gpx").write_text(
        f'<gpx version="1.1"><wpt {marks[0]}</wpt><trk><trkseg>{track}</trkseg></trk></gpx>'
    )
    assert_holds(read_points("walk.gpx"), table)
