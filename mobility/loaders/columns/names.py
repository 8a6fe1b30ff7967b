"""What people call each column."""

import re
import unicodedata
from functools import lru_cache

# The usual names for each meaning, without case or separators. Those before the bar are telling enough
# to count at the end of a longer name too, as in `Cell Tower Lat`.
_NAMES = {
    "user_id": "userid uid imsi msisdn subscriberid personid participantid deviceid | user useruuid username "
    "subscriber person participant subject subjectid device imei individual individualid customer "
    "customerid caller callerid phone phoneid phonenumber agentid respondent respondentid maid "
    "advertiserid individuallocalidentifier",
    "time": "timestamp datetime time | ts t trackedat recordedat createdat eventtime localtime unixtime "
    "epoch unix timestampms when datum zeit zeitstempel fecha fechahora horodatage hora heure uhrzeit",
    "date": "date | day datum fecha startdate",
    "end_date": "| enddate",
    "minute": "| minute min",
    "start": "starttime startedat | start begin arrival arrivaltime arrived starttimestamp "
    "startdatetime startdate startts begintime entrytime",
    "end": "endtime finishedat | end finish until departure departuretime departed endedat endtimestamp "
    "enddatetime enddate endts stoptime exittime leavingdatetime",
    "utc_offset": "utcoffset | tzoffset timezoneoffset gmtoffset",
    "end_utc_offset": "| endutcoffset",
    "location_id": "locationid towerid antennaid cgi ecgi | tower celltower celltowerid antenna location loc "
    "locid place placeid site siteid bts btsid basestation basestationid station stationid venueid mast",
    "tower_index": "| towerindex locids",
    "area": "lac tac | area areaid areacode locationareacode trackingareacode",
    "cell": "cellid cid | cell ci eci nci cellidentity",
    "mcc": "mcc |",
    "mnc": "mnc | net",
    "lat": "lat latitude latitudee7 | late7 breite breitengrad latitud",
    "lon": "lon lng long longitude longitudee7 | lnge7 lange langengrad longitud",
    "accuracy_m": "| accuracy accuracym acc haccuracy hacc horizontalaccuracy accuracymeters",
    "device": "| device deviceid devicetag",
    "point": "| geom geometry point wkt center latlon latlng",
}
MEANINGS = tuple(_NAMES)
ENDING, USUAL_NAME, OWN_NAME = 1, 2, 3  # how well a name fits a meaning
_TELLING = {meaning: set(names.partition("|")[0].split()) for meaning, names in _NAMES.items()}
_USUAL = {meaning: set(names.replace("|", " ").split()) for meaning, names in _NAMES.items()}
_LESSER_USER_IDS = {"aparty", "anumber", "memberid", "ifa", "idfa", "adid", "employee", "employeeid"}
_QUALIFIERS = {"utc", "gmt", "local", "deg", "degrees", "dd", "wgs84", "ms", "s", "hash", "hashed", "iso"}
_SOMEBODY_ELSE = {"other", "called", "callee", "contact", "correspondent", "recipient", "home", "work"}


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).lower()))


@lru_cache(maxsize=4096)
def fits(name: str) -> dict[str, int]:
    """The meanings that a column name suggests, and how well it fits each."""
    whole = "".join(words(name))
    core = [word for word in words(re.sub(r"[(\[].*", "", name)) if word not in _QUALIFIERS]
    usual = {
        meaning: OWN_NAME if whole == meaning.replace("_", "") else USUAL_NAME
        for meaning, names in _USUAL.items()
        if {whole, "".join(core)} & names
    }
    if usual or _SOMEBODY_ELSE.intersection(core):
        return usual
    if "".join(core) in _LESSER_USER_IDS:
        return {"user_id": ENDING}
    for start in range(1, len(core)):  # the longest ending wins: `call_end_time` is an end
        if found := {
            meaning: ENDING for meaning, names in _TELLING.items() if "".join(core[start:]) in names
        }:
            return found
    return {}


def is_known(name: str) -> bool:
    return len(name) < 60 and name[:1].isalpha() and bool(fits(name))
