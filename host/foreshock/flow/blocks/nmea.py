"""NMEA 0183 sentences from a satellite receiver, to records of position and time."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import reduce
from operator import xor
from typing import Any

from foreshock.flow.block import Block, Output, receives
from foreshock.flow.blocks.payload import Payload, as_text
from foreshock.flow.packet import Packet
from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings
from foreshock_codegen.files.wording import show

_DAY = 86_400
_KNOT = 1852 / 3600  # In metres a second.
_FIRST_YEAR = 1980  # Of GPS; a sentence gives only two digits.
_SENTENCE = re.compile(r"[$!]([^$!*]+)(?:\*([0-9A-Fa-f]{2}))?\s*\Z")
_CLOCK = re.compile(r"([01]\d|2[0-3])([0-5]\d)((?:[0-5]\d|60)(?:\.\d*)?)")
_ANGLE = re.compile(r"(\d{1,3})([0-5]\d(?:\.\d*)?)")
_NUMBER = re.compile(r"[+-]?\d{1,9}(?:\.\d*)?")
_FIELDS_NEEDED = 10


class NmeaParams(Settings):
    require_checksum: bool = True


@dataclass
class NmeaState:
    latest: float | None = None  # The time of the latest fix, once an RMC has given the date.


class Nmea(Block):
    """GGA and RMC from any talker become records. Other sound sentences are passed over."""

    params: NmeaParams
    state: NmeaState
    records = Output(dict)

    @receives(Payload)
    def text(self, packet: Packet[Payload]) -> None:
        for line in filter(str.strip, as_text(packet.value).split("\n")):
            try:
                record = self._record(self._fields(line), packet.created)
            except ValueError as error:
                remedy = "Check the baud rate and the cable."
                self.reject(line, InputError(f"{show(line)}: {error}", remedy=remedy))
            else:
                if record:
                    self.records.emit(record)

    def _fields(self, line: str) -> list[str]:
        if not (sentence := _SENTENCE.search(line)):
            raise ValueError("not an NMEA sentence")
        body, stated = sentence.groups()
        if stated is None and self.params.require_checksum:
            raise ValueError("no checksum, and `require_checksum` is on")
        if stated and int(stated, 16) != (actual := reduce(xor, body.encode())):
            raise ValueError(f"the checksum should be {actual:02X}")
        return body.strip().split(",")

    def _record(self, fields: list[str], received: float) -> dict[str, Any] | None:
        talker, kind = fields[0][:2], fields[0][2:]
        if kind not in ("GGA", "RMC") or talker.startswith("P"):  # P: a maker's own sentence.
            return None
        if len(fields) < _FIELDS_NEEDED:
            raise ValueError("too few fields")
        state = self.state
        details = _rmc(fields) if kind == "RMC" else _gga(fields, state.latest or received)
        if details["valid"] and details["time"] and (kind == "RMC" or state.latest):
            state.latest = details["time"]
        return {"sentence": kind, "talker": talker, **details}


def _gga(fields: list[str], near: float) -> dict[str, Any]:
    """GGA has no date, so it gets the one that puts it closest to `near`."""
    time, quality = _time_of_day(fields[1]), int(fields[6] or 0)
    return {
        "time": None if time is None else time + round((near - time) / _DAY) * _DAY,
        **_fix(fields[2:6], valid=quality > 0),
        "quality": quality,
        "satellites": int(fields[7]) if fields[7] else None,
        "hdop": _number(fields[8]),
        "altitude_m": _number(fields[9]),
    }


def _rmc(fields: list[str]) -> dict[str, Any]:
    time, knots = _time_of_day(fields[1]), _number(fields[7])
    return {
        "time": _midnight(fields[9]) + time if fields[9] and time is not None else None,
        **_fix(fields[3:7], valid=fields[2] == "A"),
        "speed_m_s": None if knots is None else knots * _KNOT,
        "course": _number(fields[8]),
    }


def _fix(fields: list[str], *, valid: bool) -> dict[str, Any]:
    """Without a fix, receivers repeat an old position or send zeros."""
    if not valid:
        return {"valid": False, "lat": None, "lon": None}
    lat = _degrees(fields[0], {"N": 1, "S": -1}.get(fields[1]), 90)
    lon = _degrees(fields[2], {"E": 1, "W": -1}.get(fields[3]), 180)
    return {"valid": True, "lat": lat, "lon": lon}


def _degrees(text: str, sign: int | None, limit: int) -> float:
    angle = _ANGLE.fullmatch(text)
    if not (angle and sign) or (degrees := int(angle[1]) + float(angle[2]) / 60) > limit:
        raise ValueError(f"{show(text)} and its hemisphere are no place on Earth")
    return sign * degrees


def _time_of_day(text: str) -> float | None:
    if clock := _CLOCK.fullmatch(text):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
    if text:
        raise ValueError(f"{show(text)} is not a time of day")
    return None


def _midnight(date: str) -> float:
    if len(date) != len("ddmmyy") or not date.isdecimal():
        raise ValueError(f"{show(date)} is not a date")
    year = _FIRST_YEAR + (int(date[4:]) - _FIRST_YEAR) % 100
    return datetime(year, int(date[2:4]), int(date[:2]), tzinfo=UTC).timestamp()


def _number(text: str) -> float | None:
    if text and not _NUMBER.fullmatch(text):
        raise ValueError(f"{show(text)} is not a number")
    return float(text) if text else None
