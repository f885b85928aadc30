"""Points as people save them."""

import gzip
import json
import zipfile
from compression import zstd
from pathlib import Path

import laspy
import numpy as np
import openpyxl
import pytest
import shapely
from ground import centres, rmse, write_layer
from laspy.vlrs.vlr import VLR

from dem_sr import DemError, grid, read_points

RNG = np.random.default_rng(0)
TABLE = (RNG.uniform(0, 900, (120, 3)) + np.array([512_000, 5_400_000, 800])).round(2)


def lines(form="{x},{y},{z}", number="{}".format):
    rows = ({name: number(v) for name, v in zip("xyz", row, strict=True)} for row in TABLE.tolist())
    return "".join(form.format(id=i + 1, **row) + "\n" for i, row in enumerate(rows))


def comma(value):
    return str(value).replace(".", ",")


def german(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


def from_text(text, encoding="utf-8", **options):
    Path("p.csv").write_bytes(text.encode(encoding))
    return read_points("p.csv", **options)


def assert_is_table(points):
    np.testing.assert_allclose(np.column_stack([points.x, points.y, points.z]), TABLE, rtol=1e-12)


SAVED = {
    "no header": lines(),
    "spaces": "  X   Y   Z\n" + lines("  {x}  {y} {z} "),
    "tabs and CRLF": ("E\tN\tH\n" + lines("{x}\t{y}\t{z}")).replace("\n", "\r\n"),
    "old Mac": ("x,y,z\n" + lines()).replace("\n", "\r"),
    "decimal commas": "x;y;z\n" + lines("{x};{y};{z}", comma),
    "decimal commas, no header": lines("{x};{y};{z}", comma),
    "quoted decimal commas": "x,y,z\n" + lines('"{x}","{y}","{z}"', comma),
    "thousands": "x,y,z\n" + lines('"{x}","{y}","{z}"', "{:,}".format),
    "German thousands": "Rechtswert;Hochwert;Höhe\n" + lines("{x};{y};{z}", german),
    "title, units and total": "Site 4, 2021, 3, 9\n\nEasting,Northing,Elevation\nm,m,m\n"
    + lines()
    + "Total,,\n",
    "north first": "Pt,Northing,Easting,Elev (m),Code\n" + lines("{id},{y},{x},{z},TOP"),
    "comment header": "# x y z\n# from the field book\n" + lines("{x} {y} {z}"),
    "blank rows": "x,y,z\n\n" + lines("{x},{y},{z}\n,,"),
    "distractions": "zinc,POINT_X,POINT_Y,z_error,elev\n" + lines("3,{x},{y},0.1,{z}"),
    "one other column": "id,x,y,bed\n" + lines("{id},{x},{y},{z}"),
    "a line break in a note": "note,x,y,z\n" + lines('"a,\n1,2,3",{x},{y},{z}'),
    "graded average": "quality,x,y,z\n" + lines("Average,{x},{y},{z}") + "Total,1,2,3\n",
    "one point named mean": "name,x,y,z\n" + lines("P{id},{x},{y},{z}").replace("P7,", "Mean,"),
    "a mean below": "id,x,y,z\n" + lines("{id},{x},{y},{z}") + "Mean,512450,5400450,1250\n",
    "a word in a code": "x,y,z,code\n" + lines("{x},{y},{z},total"),
    "hashes in names": "name,x,y,z,note\n" + lines("#BM{id},{x},{y},{z},pole #4"),
    "a hash before the heights": "x y code z\n" + lines("{x} {y} #7 {z}"),
    "a hash heads the numbers": "# x y z\n" + lines("{id} {x} {y} {z}"),
    "a row commented out": "x,y,z\n" + lines() + "#512100,5400100,5\n",
    "stray letters": "N,E coli,pH,z score,X,Y,level\n" + lines("{id},4,7,0.1,{x},{y},{z}"),
    "letters with a system": "E_LV95,N_LV95,H_LV95,n_obs\n" + lines("{x},{y},{z},4"),
    "no fix": "x,y,z\n0,0,5\n" + lines("{x},{y},{z}\n0,0,5"),
    "repeated markers": "x,y,z\n" + lines("{x},{y},{z}\n{x},{y},-7777"),
    "well-known text": "id,elevation,geometry\n" + lines("{id},{z},POINT ({x} {y})"),
    "well-known text with heights": "WKT;name\n" + lines('"POINT Z ({x} {y} {z})";a'),
    "inch marks": "x,y,z,note\n" + lines('{x},{y},{z},12" pipe'),
}


@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it(form):
    assert_is_table(from_text(SAVED[form]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    assert_is_table(from_text("x;y;z;note\n" + lines("{x};{y};{z};Böschung"), encoding))


@pytest.mark.parametrize(("suffix", "codec"), [("gz", gzip), ("zst", zstd)])
def test_compressed_text(suffix, codec):
    Path(f"p.csv.{suffix}").write_bytes(codec.compress(lines().encode()))
    assert_is_table(read_points(f"p.csv.{suffix}"))


def test_rows_without_a_height_are_dropped_and_counted():
    bad = "".join(f"512100,5400100,{z}\n" for z in ("", "NaN", "inf", "n/a", "#DIV/0!", "-9999"))
    points = from_text("x,y,z\n" + bad + lines())
    assert_is_table(points)
    assert [doubt.split()[1] for doubt in points.reading.doubts] == ["5", "1"]


@pytest.mark.parametrize(
    ("text", "cause", "answer"),
    [
        (lines("{id},{y},{x},{z}"), "--x COLUMN --y COLUMN", {"x": 3, "y": "2", "z": 4}),
        (lines("P{id},{y},{x},{z}"), "--x COLUMN --y COLUMN", {"x": 3, "y": 2, "z": 4}),
        ("x,y,top,bed\n" + lines("{x},{y},5,{z}"), "found: x, y, top, bed", {"z": "BED"}),
        ("x,y,z,height\n" + lines("{x},{y},{z},5"), "z or height", {"z": "z"}),
        ("x,y,z\n" + lines(number=comma), "semicolons", None),
        ("x,y,z\n" + lines() + "512100,5400100,8O1.5\n", "row 122", None),
        ("x\ty\tz\n1,234\t2,345\t3,456\n", "--decimal", None),
        ("X,Y,Z\n4122059.6,1186952.1,4705576.9\n", "Earth-centred", None),
        ("x,y,z\n", "no row", None),
        (lines("{id},{y},{x},{z},TOP"), "--columns PNEZD", {"columns": "pnezd"}),
        ("x,y,h_mean,n\n" + lines("{x},{y},{z},4"), "--z COLUMN", {"z": "h_mean"}),
        ("Point ID X Y Z\n" + lines("{id} {x} {y} {z}"), "--x COLUMN", {"columns": "PENZ"}),
        ("", "empty", None),
        ("1," * 3_000_000, "line of over", None),
    ],
    ids=range(14),
)
def test_what_is_ambiguous_is_asked(text, cause, answer):
    with pytest.raises(DemError, match=cause):
        from_text(text)
    if answer:
        assert_is_table(from_text(text, **answer))


def test_degrees_are_recognised_and_small_local_numbers_are_not():
    def crs(header, x, y, span):
        rows = RNG.uniform(0, span, (20, 3)) + np.array([x, y, 0])
        return from_text(header + "".join(f"{a},{b},{c}\n" for a, b, c in rows)).crs

    assert crs("x,y,z\n", -93.7, 49.6, 0.01) == crs("lon,lat,z\n", 0, 0, 6) == "EPSG:4326"
    assert crs("x,y,z\n", 0, 0, 6) is crs("lon,lat,z\n", 5e5, 5e6, 900) is None


def test_inspect_says_which_columns_and_why(cli):
    from_text(SAVED["north first"])
    facts = json.loads(cli("inspect", "p.csv", "--json").out)
    assert (facts["kind"], facts["count"], facts["z_unit"]) == ("points", 120, "m")
    assert (facts["x"], facts["z_max"]) == ("Easting (by its name)", TABLE[:, 2].max())


def test_a_workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet("survey")
    for row in [["Site"], [], [None, "Y", "X", "Z"], *([None, y, x, str(z)] for x, y, z in TABLE)]:
        sheet.append(row)
    book.save("p.xlsx")
    assert_is_table(read_points("p.xlsx"))
    book.copy_worksheet(sheet)
    book.save("p.xlsx")
    with pytest.raises(DemError, match="--layer"):
        read_points("p.xlsx")
    assert_is_table(read_points("p.xlsx", layer="survey"))


@pytest.mark.parametrize("suffix", ["shp", "gpkg", "geojson"])
def test_heights_in_a_field(suffix):
    write_layer(
        f"p.{suffix}", shapely.points(TABLE[:, :2]), "Point", ID=range(120), VALUE=TABLE[:, 2]
    )
    assert_is_table(points := read_points(f"p.{suffix}"))
    assert points.crs == "EPSG:32633"


def test_break_lines_are_added_on_request_as_dense_points():
    write_layer("p.gpkg", shapely.points(TABLE), "Point Z", "spots")
    write_layer("p.gpkg", [shapely.LineString(TABLE[:2])], "LineString Z", "breaks")
    assert_is_table(read_points("p.gpkg"))
    line = read_points("p.gpkg", layer="spots,breaks").z[120:]
    assert len(line) > 50
    np.testing.assert_allclose(line, np.linspace(*TABLE[:2, 2], len(line)))


def test_contours_give_a_slope_without_terraces():
    radii = np.arange(100, 1000, 100)
    rings = [shapely.Point(5e5, 5e6).buffer(radius).exterior for radius in radii]
    write_layer("c.gpkg", rings, "LineString", ELEV=200 - radii / 10)
    result = grid("c.gpkg")
    x, y = centres(result.grid)
    radius = np.hypot(x - 5e5, y - 5e6)
    assert rmse((result.heights - 200 + radius / 10)[(radius > 100) & (radius < 900)]) < 0.5


def write_lidar(path, classes, keys=()):
    header = laspy.LasHeader(point_format=1)
    header.offsets, header.scales = TABLE.min(0), [0.01] * 3
    if keys:
        directory = np.array([(1, 1, 0, len(keys)), *((key, 0, 1, value) for key, value in keys)])
        header.vlrs.append(VLR("LASF_Projection", 34735, "", directory.astype("<u2").tobytes()))
    cloud = laspy.LasData(header)
    cloud.x, cloud.y, cloud.z = np.vstack([TABLE, TABLE + np.array([0, 0, 20])]).T
    cloud.classification = np.repeat(classes, 120)
    cloud.write(path)


@pytest.mark.parametrize("suffix", ["las", "laz"])
def test_lidar_gives_its_ground_in_the_unit_of_its_keys(suffix):
    write_lidar(f"p.{suffix}", [2, 5], [(1024, 1), (3072, 26995), (3076, 9003), (4099, 9003)])
    assert_is_table(points := read_points(f"p.{suffix}"))
    assert (points.crs.linear_units, points.z_unit) == ("US survey foot", "us-ft")
    Path(f"cut.{suffix}").write_bytes(Path(f"p.{suffix}").read_bytes()[:-280])
    with pytest.raises(DemError, match="cut short"):
        read_points(f"cut.{suffix}")


def test_unclassified_lidar_asks():
    write_lidar("p.las", [0, 1])
    with pytest.raises(DemError, match="--classes"):
        read_points("p.las")
    assert len(read_points("p.las", classes="all")) == 240


def test_a_lidar_tile_without_ground_is_skipped_in_a_folder(cli, refused):
    Path("tiles").mkdir()
    for name, kind in (("water", 9), ("land", 2)):
        cloud = laspy.create(point_format=1)
        cloud.x, cloud.y, cloud.z = np.random.default_rng(kind).uniform(200, 900, (3, 50))
        cloud.classification = np.full(50, kind)
        cloud.write(f"tiles/{name}.laz")
        if kind == 9:
            assert "no point of class 2" in refused("inspect", "tiles")
    facts = json.loads(cli("inspect", "tiles", "--json").out)
    assert facts["count"] == 50
    assert "water.laz" in facts["doubts"][0]


def test_key_points_and_river_beds_are_ground_and_noise_never_is():
    write_lidar("p.las", [8, 7])
    assert_is_table(read_points("p.las")), assert_is_table(read_points("p.las", classes="all"))
    cloud = laspy.convert(laspy.read("p.las"), point_format_id=6)
    cloud.classification = np.repeat([40, 18], 120)
    cloud.header.vlrs.append(VLR("LASF_Projection", 34735, "", bytes(8)))
    cloud.write("p.laz")
    assert_is_table(read_points("p.laz")), assert_is_table(read_points("p.laz", classes="all"))


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("lat,lon,z\n", "{d}\u00b0{m:02d}'{s:07.4f}\"{side}"),
        ("lat;lon;z\n", "{side} {d}\u00b0 {m}\u2032 {s:.4f}\u2033"),
        ("Latitude,Longitude,z\n", "-{d}:{m}:{s:.4f}"),
        ("Latitude,Longitude,z\n", "-{d} {m} {s:.4f}"),
        ("", "{d} {minutes:.6f} {side}"),
        ("", "{degrees:.8f}{side}"),
    ],
)
def test_degrees_minutes_and_seconds(header, form):
    def text(degrees, side):
        d, minutes = int(degrees), degrees * 60 % 60
        parts = {"m": int(minutes), "s": minutes * 60 % 60, "minutes": minutes}
        return form.format(d=d, degrees=degrees, side=side, **parts)

    lat, lon = RNG.uniform(0, 0.1, (2, 50)) + np.array([[0.4], [70.2]])
    rows = (
        (";" if ";" in header else ",").join([text(a, "S"), text(b, "W"), "5\n"])
        for a, b in zip(lat, lon, strict=True)
    )
    points = from_text(header + "".join(rows))
    assert points.crs == "EPSG:4326"
    np.testing.assert_allclose([points.x, points.y], [-lon, -lat], atol=1e-7)


def test_a_zipped_table():
    with zipfile.ZipFile("p.zip", "w") as archive:
        archive.writestr("survey/p.csv", SAVED["decimal commas"])
    assert_is_table(read_points("p.zip"))
