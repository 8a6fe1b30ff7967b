"""What people call each column."""

import re
import unicodedata
from functools import lru_cache

# The names for each meaning, without case or separators, in up to three ranks with bars between:
# those telling enough to count at the end of a longer name too, as in `Cell Tower Lat`; the usual ones;
# and lesser ones, which give way to any other.
_NAMES = {
    "user_id": """userid uid imsi msisdn subscriberid personid participantid deviceid 用户标识 用户id 用户编号
        | user useruuid username subscriber person personoid participant subject subjectid device imei
        individual individualid customer customerid caller callerid phone phoneid phonenumber agentid
        respondent respondentid maid advertiserid individuallocalidentifier 用户 用户号码 用户名 用户识别码
        手机号 手机号码 本机号码 设备号 设备id 用戶 用戶id 用戶編號
        | aparty anumber memberid ifa idfa adid employee employeeid 主叫号码 姓名 车牌号""",
    "time": """timestamp datetime time 时间 时间戳 時間
        | ts t tst times trackedat recordedat createdat eventtime localtime unixtime epoch unix timestampms
        when datum zeit zeitstempel fecha fechahora horodatage hora heure uhrzeit 时刻""",
    "date": "date 日期 | day days datum fecha startdate 开始日期",
    "end_date": "| enddate 结束日期",
    "minute": "| minute min",
    "am_pm": "|",  # these and the hemispheres are known by what they hold
    "end_am_pm": "|",
    "start": """starttime startedat 开始时间 開始時間
        | start begin arrival arrivaltime arrived starttimestamp startdatetime startdate startts begintime
        entrytime 起始时间 进入时间 到达时间""",
    "end": """endtime finishedat 结束时间 結束時間
        | end finish until departure departuretime departed endedat endtimestamp enddatetime enddate endts
        stoptime exittime leavingdatetime 终止时间 离开时间""",
    "utc_offset": """utcoffset | tzoffset timezoneoffset gmtoffset
        | offset offsetminutes timezone tz timezoneid tzname 时区""",
    "end_utc_offset": "| endutcoffset",
    "location_id": """locationid towerid antennaid cgi ecgi 基站编号 基站id
        | tower celltower celltowerid celltoweroid antenna location loc locid place placeid site siteid bts
        btsid basestation basestationid station stationid venueid mast laci lacci laccell
        基站 基站号 基站标识 基地台 基地台編號 地点 位置""",
    "tower_index": "| towerindex locids",
    "area": """lac tac lacid tacid 位置区 位置区码 位置区编码
        | area areaid areacode laccode locationarea locationareacode trackingarea trackingareacode
        位置区号 跟踪区 跟踪区码 大区 大区号""",
    "cell": "cellid cid 小区号 小区编号 小区id 小区标识 | cell ci eci nci cellidentity 小区 小区码 扇区号",
    "mcc": "mcc |",
    "mnc": "mnc | net",
    "lat": "lat latitude latitudee7 纬度 緯度 | late7 breite breitengrad latitud",
    "lon": "lon lng long longitude longitudee7 经度 經度 経度 | lnge7 lange langengrad longitud",
    "lat_hemisphere": "| ns nsindicator northsouth 南北",
    "lon_hemisphere": "| ew ewindicator eastwest 东西",
    "accuracy_m": "| accuracy accuracym acc haccuracy hacc horizontalaccuracy accuracymeters 精度 定位精度",
    "device": "| device deviceid devicetag",
    "point": "| geom geometry point wkt center latlon latlng",
}
# Names that count only if the values bear them out.
VAGUE_PEOPLE = ("uuid", "pid", "who", "sim", "id", "name")
VAGUE_PLACES = {"location", "loc", "place", "site", "station", "地点", "位置"}
HOURS = {"hour", "hr", "hourofday", "hora", "heure", "stunde", "小时"}

MEANINGS = tuple(_NAMES)
ENDING, USUAL_NAME, OWN_NAME = 1, 2, 3  # how well a name fits a meaning; a lesser name is like an ending
_TELLING, _USUAL, _LESSER = (
    {meaning: set(f"{names}|".split("|")[rank].split()) for meaning, names in _NAMES.items()}
    for rank in range(3)
)
_QUALIFIERS = {"utc", "gmt", "local", "deg", "degrees", "dd", "wgs84", "ms", "s", "hash", "hashed", "iso"}
_SOMEBODY_ELSE = re.compile(
    r"\b(other|called|callee|contact|correspondent|recipient|home|work|对 [方端]|被 叫)\b"
)


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """Chinese has no spaces, so each of its characters counts as a word."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[\u4e00-\u9fff])|(?=[\u4e00-\u9fff])", " ", plain)
    return tuple(re.findall(r"[^\W_]+", spaced.lower()))


def spelling(name: str) -> str:
    return "".join(words(name))


@lru_cache(maxsize=4096)
def fits(name: str) -> dict[str, int]:
    """The meanings that a column name suggests, and how well it fits each."""
    whole = spelling(name)
    core = [word for word in words(re.sub(r"[(\[\uff08].*", "", name)) if word not in _QUALIFIERS]
    usual = {
        meaning: OWN_NAME if whole == meaning.replace("_", "") else USUAL_NAME
        for meaning in MEANINGS
        if any({whole, "".join(core)} & names[meaning] for names in (_TELLING, _USUAL))
    }
    if usual or _SOMEBODY_ELSE.search(" ".join(core)):
        return usual
    for start in range(len(core)):  # the longest ending wins: `call_end_time` is an end
        ending, ranked = "".join(core[start:]), _TELLING if start else _LESSER
        if found := {meaning: ENDING for meaning, names in ranked.items() if ending in names}:
            return found
    return {}


def is_known(name: str) -> bool:
    return len(name) < 60 and name[:1].isalpha() and bool(fits(name))
