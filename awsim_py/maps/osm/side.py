"""Which side of the road a place drives on."""

from importlib.resources import files

import tzfpy

from awsim_py.maps.lanelet2.osm import Side

_KEEP_LEFT = (
    "AG AI AU BB BD BM BN BS BT BW CC CK CX CY DM FJ FK GB GD GG GS GY HK ID IE IM IN JE JM JP KE "
    "KI KN KY LC LK LS MO MS MT MU MV MW MY MZ NA NF NP NR NU NZ PG PK PN SB SC SG SH SR SZ TC TH "
    "TK TL TO TT TV TZ UG VC VG VI WS ZA ZM ZW"
)
"""ISO 3166 codes."""


def driving_side(latitude: float, longitude: float) -> Side:
    """Time zones follow borders, and each is listed under one country."""
    zone = tzfpy.get_tz(longitude, latitude)
    table = files("tzdata.zoneinfo").joinpath("zone.tab").read_text("utf-8")
    rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
    country = next((row[0] for row in rows if row[2] == zone), None)
    # Northern Vietnam lies in Bangkok's zone. A line through Laos parts it from Thailand.
    is_vietnam = zone == "Asia/Bangkok" and latitude + longitude > 123
    return "left" if country in _KEEP_LEFT.split() and not is_vietnam else "right"
